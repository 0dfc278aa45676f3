"""Radiotherapy commissioning and QA."""

__version__ = "0.1.0"
