"""The user's X, y, weights, groups and times, as checked numbers under a schema."""
