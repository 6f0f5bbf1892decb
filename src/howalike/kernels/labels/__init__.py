"""Loops over class labels: numbering them, and counting them by cell or by class."""
