"""Predicted scans, the library of scan sets, and the models trained on it."""
