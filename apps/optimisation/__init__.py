"""Synthetic patients, and VMAT plans optimised for a case."""
