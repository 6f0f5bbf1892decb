"""Loops over rows of numbers: exact pairs, register tiles and the int8 filter."""
