"""Mahalanobis, as the Euclidean distance of whitened rows. Start at `prepared.py`."""
