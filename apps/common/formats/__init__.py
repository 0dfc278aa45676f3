"""Dates that read the same in every country."""
