"""Given names and their nicknames."""

import functools


@functools.cache
def list_nickname_pairs() -> list[tuple[str, str]]:
    """Return each (name, nickname) pair. The relation is not transitive: Al is Alan or Albert, who differ."""
    from nicknames import name_triplets

    return [(name, other) for name, relationship, other in name_triplets() if relationship == "has_nickname"]


@functools.cache
def list_given_names() -> list[str]:
    """Return the names that have a nickname."""
    return sorted({name for name, _ in list_nickname_pairs()})
