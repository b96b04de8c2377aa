"""A trained model as plain data, and the float64 forward pass."""
