"""Loops over long texts that are held as the numbers of their words."""
