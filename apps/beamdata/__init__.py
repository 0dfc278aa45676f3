"""Tank scans: upload, prediction and checks."""
