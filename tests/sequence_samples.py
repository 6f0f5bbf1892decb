"""Edit metrics, and seeded texts that are near each other."""

import random

import numpy as np

import howalike as ha

METRICS = [
    ha.Levenshtein(),
    ha.OSA(),
    ha.Indel(),
    ha.Levenshtein(insert=0.7, delete=1.1, substitute=0.9),
    ha.Levenshtein(insert={"a": 0}, substitute={("a", "b"): np.pi / 10}),
]


def mutated(text, count, rng, letters):
    for _ in range(count):
        at, size = rng.randint(0, len(text)), rng.randint(0, 2)
        middle = text[at : at + 2][::-1] if size == 2 else rng.choice(["", rng.choice(letters)])
        text = text[:at] + middle + text[at + size :]
    return text


def families(count, letters, lengths, seed=0):
    """Most texts are an earlier one with a few edits."""
    rng, texts = random.Random(seed), ["".join(random.Random(n).choices(letters, k=n)) for n in lengths]
    while len(texts) < count:
        text = rng.choice(texts) if rng.random() < 0.8 else "".join(rng.choices(letters, k=rng.choice(lengths)))
        texts.append(mutated(text, rng.randint(0, 3), rng, letters))
    return texts
