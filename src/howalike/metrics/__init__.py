"""The definitions of the metrics, a file for each family. Each names its formula, and a backend computes it."""
