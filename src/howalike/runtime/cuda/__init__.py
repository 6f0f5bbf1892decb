"""The GPU: compiling for it, its memory, and the matrix products of its own library."""
