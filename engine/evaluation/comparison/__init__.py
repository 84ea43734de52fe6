"""Which model is best for which doctor."""
