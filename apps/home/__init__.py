"""The home page, the demo and the health check."""
