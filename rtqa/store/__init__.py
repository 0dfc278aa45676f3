"""Model folders and their cards."""
