"""Whether a scan is right: absolute limits, its prediction, and reference curves."""
