"""Every write, for pages, API and jobs alike."""
