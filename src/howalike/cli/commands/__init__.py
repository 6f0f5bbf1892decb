"""A file for each command, with a function of the same name that returns the maker of its report."""
