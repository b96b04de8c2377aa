"""A trained model as plain data, and the one way to predict with it."""
