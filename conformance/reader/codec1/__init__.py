"""The rows of codec 1."""
