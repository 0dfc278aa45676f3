"""Every write. Pages, API and jobs all call these."""
