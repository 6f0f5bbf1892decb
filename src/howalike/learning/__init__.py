"""What metrics learn from data: how common tokens are, and how numbers spread. Parts of the data add up."""
