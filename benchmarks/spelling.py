"""How often `howalike spell` suggests the right word, beside symspellpy: python -m benchmarks.spelling [COUNT].

It needs HOWALIKE_DATA, for codespell's misspellings and the SCOWL word list. Both tools go to two edits, and suggest
the same number of words. Only misspellings made of lower-case letters are tried, all of them unless COUNT is given.
"""

import random
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from benchmarks.accuracy import howalike
from benchmarks.inputs import public_lines


def ours(words, dictionary):
    with tempfile.TemporaryDirectory() as folder:
        text, entries = Path(folder, "text.txt"), Path(folder, "dictionary.txt")
        text.write_text("\n".join(words), encoding="utf-8")
        entries.write_text("".join(f"{word} {count}\n" for word, count in dictionary), encoding="utf-8")
        rows = howalike("spell", text, "--dictionary", entries)
    suggested = {row["word"]: row["suggestions"].lower().split("; ") for row in rows}
    return [suggested.get(word, []) for word in words]


def symspell(words, dictionary):
    """A word that the dictionary holds is not flagged, so gets no suggestions, from either tool."""
    from symspellpy import SymSpell, Verbosity

    speller = SymSpell(max_dictionary_edit_distance=2)
    for word, count in dictionary:
        speller.create_dictionary_entry(word.lower(), count)
    found = (speller.lookup(word, Verbosity.ALL)[:5] if word not in speller.words else [] for word in words)
    return [[suggestion.term for suggestion in suggestions] for suggestions in found]


def accuracy(suggestions, corrections):
    shares = (sum(right in given[:top] for given, right in zip(suggestions, corrections)) for top in (1, 5))
    return " / ".join(f"{share / len(corrections):.1%}" for share in shares)


def dictionaries():
    lines = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text(encoding="utf-8-sig").splitlines()
    yield "symspellpy's, with frequencies", [(word, int(count)) for word, count in map(str.split, lines)]
    yield "SCOWL, without", [(word, 1) for word in public_lines("words_en.txt.gz")]


if __name__ == "__main__":
    pairs = [line.split("\t") for line in public_lines("codespell_misspellings.tsv.gz")[1:]]
    pairs = [(wrong, right.lower()) for wrong, right in pairs if wrong.isalpha() and wrong.islower()]
    words, corrections = zip(*(random.Random(0).sample(pairs, int(sys.argv[1])) if sys.argv[1:] else pairs))
    print(f"Top-1 / top-5 accuracy on {len(words):,} misspellings\n")
    print("| Dictionary | Words | howalike | symspellpy |\n|---|---|---|---|")
    for name, dictionary in dictionaries():
        figures = (accuracy(tool(words, dictionary), corrections) for tool in (ours, symspell))
        print(f"| {name} | {len(dictionary):,} |", " | ".join(figures), "|", flush=True)
