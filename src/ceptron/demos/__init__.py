"""The worked examples and their data."""
