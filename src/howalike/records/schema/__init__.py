"""Stage 1: decide which columns are compared, with which columns of a second table, and as what type."""
