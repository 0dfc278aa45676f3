"""Predicting one scan from others: the default model, and the published ridge baseline."""
