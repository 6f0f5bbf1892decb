"""Rows of numbers, and the sparse rows that a metric treats as such. Start at `prepared.py`."""
