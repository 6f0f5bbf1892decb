"""Cleaning a corpus of long texts: its near-duplicates, and the texts that hold an item of a test set."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
