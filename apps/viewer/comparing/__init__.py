"""The job that compares two doses, and its report."""
