"""Error analysis: the classes of error, what they cost, and examples."""
