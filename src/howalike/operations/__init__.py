"""The operations, written once for every metric: prepare, find candidates, score, collect."""
