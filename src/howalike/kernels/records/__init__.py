"""Loops for whole records: compare their cells, find candidate pairs, and link them into groups."""
