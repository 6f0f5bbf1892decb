"""The exact search on rows: one metric on the joined cells, and a threshold."""
