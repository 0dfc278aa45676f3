"""What the jobs do. Only workers import this."""
