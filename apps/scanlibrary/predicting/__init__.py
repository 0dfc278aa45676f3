"""The prediction job and its report."""
