"""The one report frame, as a page, PDF, CSV and JSON."""
