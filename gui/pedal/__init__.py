"""USB foot pedals."""
