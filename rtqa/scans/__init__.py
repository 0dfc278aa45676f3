"""Water-tank scans: formats, parameters, prediction and checks."""
