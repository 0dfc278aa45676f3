"""Cohorts of planned patients, and the dose models trained and validated on them."""
