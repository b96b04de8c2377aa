"""Each column's part in a prediction."""
