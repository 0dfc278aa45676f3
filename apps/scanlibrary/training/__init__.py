"""The training job and its evaluation report."""
