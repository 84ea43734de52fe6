"""Studies of the office's own dictations, after published methods."""
