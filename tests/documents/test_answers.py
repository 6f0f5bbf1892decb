"""Both searches against brute force."""

import random
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest

import howalike as ha
from howalike.kernels.documents import duplicates

pytestmark = pytest.mark.kernels


def words_of(text):
    return re.findall(r"[一-鿿]|[^\W_一-鿿]+", unicodedata.normalize("NFC", text or "").casefold())


def runs_of(text, length=5):
    words = words_of(text)
    return {tuple(words[at : at + length]) for at in range(max(len(words) - length + 1, 1))} - {()}


def brute_force(texts, least=0.8):
    """Each text's group, from 1, and its similarity to the kept text."""
    sets, kept, answers = list(map(runs_of, texts)), [], []
    for n, own in enumerate(sets):
        best, leader = max(((len(own & sets[k]) / len(own | sets[k]), -k) for k in kept), default=(0, 0))
        answers.append((1 - leader, best) if best >= least else (n + 1, 1.0 if own else None))
        if own and best < least:
            kept.append(n)
    return answers


def corpus(seed, count=250):
    """Edited copies, boilerplate, repeats within a text, and texts that are short or empty."""
    rng = random.Random(seed)
    pool = [f"w{n}" for n in range(rng.choice([2, 5, 1000]))] + rng.choice([[], list("北京市海淀区"), ["Été", "ΑΒΓ"]])
    boilerplate, texts = rng.choices(pool, k=rng.choice([0, 30, 120])), []
    for _ in range(count):
        if texts and rng.random() < 0.5:
            words = rng.choice(texts).copy()
            for _ in range(rng.randrange(4)):
                at = rng.randint(0, len(words))
                words[at : at + rng.randrange(3)] = rng.choices(pool, k=rng.randrange(3))
        else:
            words = rng.choices(pool, k=rng.choice([0, 1, 4, 5, 6, 12, 20, 60, 150])) * rng.choice([1, 1, 3])
            words += boilerplate * (rng.random() < 0.7)
        texts.append(words)
    return [rng.choice([" ", ", ", " — ", "\n"]).join(words) for words in texts]


@pytest.mark.parametrize("seed", range(24))
def test_duplicates_are_those_of_brute_force(seed, monkeypatch):
    monkeypatch.setattr(duplicates, "_BLOCK", [2**17, 500][seed % 2])
    texts, least = corpus(seed), [0.8, 0.8, 0.5, 1, 0.1, 0.9][seed // 4]
    found = ha.documents.dedupe(texts, min_similarity=least)
    assert found.table.select("group", "similarity").rows() == brute_force(texts, least)


@pytest.mark.parametrize("least", [0.8, 0.6, 0.3])
def test_texts_stitched_from_a_few_passages(least):
    rng = random.Random(0)
    passages = [" ".join(f"p{n}w{k}" for k in range(rng.randint(6, 40))) for n in range(14)]
    texts = [" ".join(rng.choices(passages, k=rng.randint(2, 7))) for _ in range(500)]
    found = ha.documents.dedupe(texts, min_similarity=least)
    assert found.table.select("group", "similarity").rows() == brute_force(texts, least)


def test_colliding_hashes_change_nothing(monkeypatch):
    def few_hashes(words, out, real=duplicates.hash_runs):
        real(words, out)
        out &= np.uint64(0xFF00000F00000007)

    monkeypatch.setattr(duplicates, "hash_runs", few_hashes)
    for texts in map(corpus, range(6)):
        assert ha.documents.dedupe(texts).table.select("group", "similarity").rows() == brute_force(texts)


def test_a_pair_at_the_threshold_is_found():
    words = [f"w{n}" for n in range(14)]
    assert ha.documents.dedupe([" ".join(words), " ".join(words[:12])]).table.row(1) == (1, 0.8, False)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Die Straße ist naß", "DIE STRASSE IST NASS"),
        ("café crème", "cafe\u0301 cre\u0300me"),
        ("ＡＢＣ　１２３", "abc 123"),
        ("it’s _all_ well-known", "It's all well known!"),
        ("hy\u00adphen", "hyphen"),
        ("ﾃﾞｰﾀ です", "データです。"),
        ("用Python写", "用 python 写"),
        ("한국어 문서", unicodedata.normalize("NFD", "한국어 문서")),
        ("ภาษาไทย ง่าย", "ภาษา ไทยง่าย"),
    ],
)
def test_spellings_that_are_the_same(a, b):
    assert ha.documents.dedupe([a, b]).keep.tolist() == [True, False]


def test_texts_that_differ_are_kept():
    rule = "\n" + "=" * 79
    texts = ["Install the package with pip and run the tests" + rule, "Our quarterly revenue fell sharply" + rule]
    texts += ["résumé", "resume", "ab c", "a bc", "किताब", "कताब", "!!!", "!!!", "", None]
    found = ha.documents.dedupe(texts)
    assert found.keep.all()
    assert "Kept 4 rows without any words" in found.summary()


def test_every_character_is_read():
    every = "".join(chr(point) for point in [*range(0xD800), *range(0xE000, 0x20000)])
    assert ha.documents.dedupe([every, every, "half \ud83d of one"]).keep.tolist() == [True, False, True]


@pytest.mark.parametrize("seed", range(12))
def test_quotes_are_those_of_brute_force(seed):
    rng, run = random.Random(seed), [13, 13, 3, 8][seed % 4]
    texts = [text for text in corpus(seed, 120) if text.isascii()]
    parts = (words_of(text)[rng.randrange(9) :][: rng.randint(1, 25)] for text in rng.sample(texts, len(texts) // 8))
    items = ["; ".join(words).upper() for words in parts] + ["nothing like it is in any text", None]

    def holds(text, item):
        length = min(len(words_of(item)), run)
        return length >= min(5, run) and bool(runs_of(item, length) & runs_of(text, length))

    found = ha.documents.dedupe(texts, against=items, run=run)
    assert found.keep.tolist() == [not any(holds(text, item) for item in items) for text in texts]
    for text, (keep, name, shared) in zip(texts, found.table.rows()):
        if not keep:
            item = items[int(name.split()[-1]) - 1]
            assert holds(shared, item) and holds(text, item) and shared in " ".join(words_of(text))


def test_short_items():
    texts = ["Quiz! Which river flows through the city of Porto? Yes.", "他问：中国的首都是哪里？", "以上都不对, yes"]
    items = ["which river flows through the city of PORTO", "中国的首都是哪里", "Yes", "以上都不对"]
    found = ha.documents.dedupe(texts, against=items)
    assert found.table["shared"].to_list() == ["which river flows through the city of porto", "中国的首都是哪里", None]
    assert "Passed over 2 items" in found.summary()


def test_a_text_that_holds_an_item_stands_for_no_other():
    body = " ".join(f"w{n}" for n in range(100))
    texts, items = [f"{body} what is the capital of Peru", body, body], ["What is the capital of Peru?"]
    assert ha.documents.dedupe(texts, against=items).keep.tolist() == [False, True, True]
    assert ha.documents.dedupe(texts, against=items, also_duplicates=True).keep.tolist() == [False, True, False]


def test_frames_and_columns():
    frame = pd.DataFrame({"id": [1, 2, 3], "body": ["a b c", None, "A, b, c"]})
    for found in ha.documents.dedupe(frame, "body"), ha.documents.dedupe(frame["body"]):
        assert found.keep.tolist() == [True, True, False]
    assert len(ha.documents.dedupe([]).keep) == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"min_similarity": 80}, "For 80%, write 0.8"),
        ({"run": 8}, "only with `against`"),
        ({"against": ["a"], "run": 0}, "from 1 up"),
        ({"against": ["a"], "min_similarity": 0.9}, "add `also_duplicates`"),
        ({"against": [1, 2]}, "must hold text"),
    ],
)
def test_bad_arguments(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ha.documents.dedupe(["a"], **keywords)
