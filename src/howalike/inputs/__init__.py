"""Users' objects, checked and turned into arrays. The kind of data is decided here, once, as a `Schema`."""
