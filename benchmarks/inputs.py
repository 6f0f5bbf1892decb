"""Seeded inputs. Public data is used where HOWALIKE_DATA names its folder; otherwise a stand-in is generated."""

import csv
import functools
import gzip
import itertools
import os
import random
import unicodedata
from pathlib import Path


def public_file(name):
    return Path(os.environ["HOWALIKE_DATA"], name) if "HOWALIKE_DATA" in os.environ else None


def public_lines(name):
    path = public_file(name)
    return path and gzip.decompress(path.read_bytes()).decode().splitlines()


def zipf(population, rng):
    """draw(k): k of the population, the nth with odds 1 / n."""
    odds = list(itertools.accumulate(1 / n for n in range(1, len(population) + 1)))
    return lambda k: rng.choices(population, cum_weights=odds, k=k)


@functools.cache
def vocabulary(chinese=False):
    """50,000 words, in the order of the frequency that they are to have."""
    rng = random.Random(0)
    words = public_lines("company_names_zh.txt.gz" if chinese else "words_en.txt.gz")
    if words:
        words = [word for word in words if chinese or (word.isascii() and word.isalpha() and word.islower())]
    else:
        letters = [chr(0x4E00 + n) for n in range(3500)] if chinese else "etaoinshrdlcumwfgypbvkjxqz"
        draw, sizes = zipf(letters, rng), (2, 4) if chinese else (3, 12)
        words = sorted({"".join(draw(rng.randint(*sizes))) for _ in range(150_000)})
    return rng.sample(words, 50_000)


def edited(parts, rng, draw):
    """A list with one or two of its parts replaced, dropped or added to."""
    parts = list(parts)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(parts))
        parts[at : at + rng.randint(0, 1)] = draw(rng.randint(0, 1))
    return parts


def names(count, chinese=False, seed=0):
    """15 to 60 letters, or 8 to 20 Chinese characters, in words of Zipf frequency. A fifth are edited copies."""
    rng, result = random.Random(seed), []
    draw, (shortest, longest), gap = (
        zipf(vocabulary(chinese), rng),
        (8, 20) if chinese else (15, 60),
        " " * (not chinese),
    )
    while len(result) < count:
        if result and rng.random() < 0.2:
            name = "".join(edited(rng.choice(result), rng, lambda k: rng.choices(draw(1)[0], k=k)))
        else:
            name, size = draw(1)[0], rng.randint(shortest, longest)
            while len(name) < size:
                name += gap + draw(1)[0]
        if shortest <= len(name) <= longest:
            result.append(name)
    return result


def real_names():
    """Titles from DBpedia, as Auto-FuzzyJoin gathered them, made up to 100,000 with names of historical figures."""
    if not (folder := public_file("records")):
        return None
    found = []
    for path in [*sorted(folder.glob("autofj/*/*t.csv*")), folder / "splink-historical-50k/table.csv.gz"]:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as lines:
            found += [row.get("title") or row.get("full_name") for row in csv.DictReader(lines)]
    distinct = dict.fromkeys(unicodedata.normalize("NFC", name.lower()) for name in found if name)
    return random.Random(0).sample(list(distinct)[:100_000], 100_000)


def texts(count, words=40, seed=0):
    """Words of Zipf frequency. A fifth of the texts are edited copies."""
    rng, rows = random.Random(seed), []
    draw = zipf(vocabulary(), rng)
    for _ in range(count):
        rows.append(edited(rng.choice(rows), rng, draw) if rows and rng.random() < 0.2 else draw(words))
    return [" ".join(row) for row in rows]


def baskets(count):
    """The FIMI retail baskets, given by Tom Brijs."""
    if lines := public_lines("retail_baskets.txt.gz"):
        return [set(map(int, line.split())) for line in lines[:count]]
    rng = random.Random(0)
    draw = zipf(range(16_000), rng)
    return [set(draw(1 + int(rng.gammavariate(2, 5)))) for _ in range(count)]
