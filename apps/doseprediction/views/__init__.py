"""The pages, and the data that the planner's page fetches."""
