"""A page for each command, as a function of its results. Each shows the cases that matter, and counts the rest."""
