"""The rows of codec 2."""
