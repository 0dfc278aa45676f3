"""Every write: starting a prediction, and what is done with its plans."""
