"""Compiled loops over NumPy arrays, a folder for each backend. Nothing here knows a user's objects."""
