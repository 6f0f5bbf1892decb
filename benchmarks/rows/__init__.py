"""A file of rows for each family. Peers are imported inside the rows that use them."""
