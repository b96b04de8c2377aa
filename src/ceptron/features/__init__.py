"""From cells to the numbers that a network sees, and from targets to its outputs and back."""
