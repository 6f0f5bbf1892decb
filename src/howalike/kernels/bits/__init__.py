"""Loops over rows of packed bits."""
