"""From cells to the numbers that a network sees."""
