"""Stage 5: the probability that two records are one entity, from a network that adapts to each table."""
