"""Whole rows of tables: their duplicates, their matches and their close pairs."""
