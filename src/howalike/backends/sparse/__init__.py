"""Sets, weights, sparse rows and the tokens of text, as rows of numbered tokens. Start at `prepared.py`."""
