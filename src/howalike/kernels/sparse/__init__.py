"""Loops over bags: rows of sorted token numbers, with or without weights."""
