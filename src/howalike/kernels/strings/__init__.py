"""Edit distances over rows of numbered letters: of a pair, of a matrix, and in a search."""
