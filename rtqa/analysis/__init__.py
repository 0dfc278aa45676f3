"""Comparisons and verdicts that every feature shares."""
