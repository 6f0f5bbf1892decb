"""Stage 2: convert each value to a canonical sequence of tokens, and the tokens to arrays."""
