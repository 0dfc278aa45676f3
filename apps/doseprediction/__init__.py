"""Predicted doses and Pareto surfaces, and the planner's page."""
