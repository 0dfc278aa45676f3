"""What every app builds on: base views, forms, tables, API plumbing and extension points."""
