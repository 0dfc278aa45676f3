"""Treatment machines and their beams."""
