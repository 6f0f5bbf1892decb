"""Scores of a classifier, how sure they are, and the decisions that rest on them."""
