"""The one reader and the one writer of files.

A `Table` has a cleaned view, which is compared, and an `Original`, which is written.
Options come in on a `Source`, and remarks go out on it and on its `Table`. Messages name options as Python's keywords.
"""
