"""Reading and writing CT, structure sets, plans and doses."""
