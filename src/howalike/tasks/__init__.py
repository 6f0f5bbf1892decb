"""Jobs that are thin layers on the operations."""
