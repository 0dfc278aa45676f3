"""Grids, structures and coordinates. Lengths are mm in the DICOM patient system."""
