"""What a worker makes of a case, so that web processes only hand out bytes."""
