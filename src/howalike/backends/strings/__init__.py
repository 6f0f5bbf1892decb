"""Text, bytes and lists in which order counts: RapidFuzz for any scorer, and our own kernels for large edit jobs."""
