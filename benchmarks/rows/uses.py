"""Edit distance at work: error rates and `find`."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import CORES, Race, row

PRIMER = "AGAGTTTGATCCTGGCTCAG"  # 27F, at the start of the 16S rRNA gene


def utterances(count):
    """LibriSpeech's references and a recogniser's output, over and over."""
    if not inputs.public_file("librispeech"):
        rng, references = random.Random(0), inputs.texts(count, words=20)
        draw = inputs.zipf(inputs.vocabulary(), rng)
        return references, [" ".join(inputs.edited(text.split(), rng, draw)) for text in references]
    sides = []
    for side in "ref", "hyp":
        texts = (
            inputs.public_file(f"librispeech/test-{part}.{side}.txt").read_text("utf-8") for part in ("clean", "other")
        )
        lines = [line.partition(" ")[2] for line in sorted("".join(texts).splitlines())]
        sides.append((lines * (count // len(lines) + 1))[:count])
    return sides


def same_counts(ours, theirs):
    for figure in "substitutions", "deletions", "insertions":
        assert getattr(ours, figure) == getattr(theirs, figure), figure


@row("E4")
def error_rates():
    import jiwer

    for unit, peer, count, target in (
        ("word", jiwer.process_words, 100_000, 5),
        ("char", jiwer.process_characters, 20_000, 1),
    ):
        sides = utterances(count)
        job = f"`error_rate` by {unit}, with the kinds of error, {count:,} utterances"
        yield Race(job, partial(ha.error_rate, *sides, unit), {"jiwer": partial(peer, *sides)}, same_counts, target)


def genes(size):
    if lines := inputs.public_lines("rrna_16s.fasta.gz"):
        return "".join(line for line in lines if not line.startswith(">")).upper()[:size]
    rng = random.Random(0)
    draw = partial(rng.choices, "ACGT")
    copies = (inputs.edited(PRIMER, rng, lambda k: draw(k=k)) + draw(k=1480) for _ in range(size // 1400))
    return "".join(map("".join, copies))[:size]


def same_best_hits(ours, theirs):
    """edlib gives only the places at the least distance."""
    best = ours.distance == theirs["editDistance"]
    assert set(ours.end[best]) <= {end + 1 for _, end in theirs["locations"]}
    assert best.any() and ours.distance.min() == theirs["editDistance"]
    return f"{best.sum()} of the {len(ours)} places"


def edlib_on_all_cores(text, pool):
    import edlib

    step = len(text) // CORES + 1

    def part(start):
        return start, edlib.align(PRIMER, text[start : start + step + len(PRIMER) + 2], "HW", "locations", 2)

    parts = [(start, found) for start, found in pool.map(part, range(0, len(text), step)) if found["locations"]]
    least = min(found["editDistance"] for _, found in parts)
    best = [
        (start + a, start + b)
        for start, found in parts
        if found["editDistance"] == least
        for a, b in found["locations"]
    ]
    return {"editDistance": least, "locations": best}


@row("E5")
def primer():
    import edlib

    text = genes(2_000_000)
    yield Race(
        "`find`, a 20-base primer in 2 MB of genes, 2 edits",
        partial(ha.find, PRIMER, text, max_distance=2),
        {
            "edlib": partial(edlib.align, PRIMER, text, "HW", "locations", 2),
            "edlib on threads": partial(edlib_on_all_cores, text, ThreadPoolExecutor(CORES)),
        },
        same_best_hits,
    )
