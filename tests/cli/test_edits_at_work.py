import gzip
import json
import os
import random
import textwrap
from pathlib import Path

import pytest
from rich.cells import cell_len

SITE, REVERSED = "GTGCCAGCAGCCGCGGTAAT", "ATTACCGCGGCTGCTGGCAC"
PASSAGE = "it was the best of times and it was the worst of times for every one of us"


def public(name):
    if "HOWALIKE_DATA" not in os.environ:
        pytest.skip("needs HOWALIKE_DATA")
    return Path(os.environ["HOWALIKE_DATA"], name)


def values(run):
    return [tuple(row.values()) for row in run.rows]


def refused(run, *words):
    return (run.code, run.out) == (2, "") and all(word in run.err for word in words)


@pytest.mark.parametrize(("part", "errors", "length"), [("clean", 1921, 52_576), ("other", 5029, 52_343)])
def test_wer_on_librispeech(howalike, part, errors, length):
    files = [public(f"librispeech/test-{part}.{side}.txt") for side in ("ref", "hyp")]
    figures = json.loads(howalike("wer", *files, "--ids", "--json").out)
    assert (figures["errors"], figures["length"], figures["rate"]) == (errors, length, errors / length)
    assert refused(howalike("wer", *files), "--ids")


def test_wer_joins_by_id(howalike, file, tmp_path):
    files = file("r.txt", "u1 the cat sat", "", "u2\tthe end"), file("h.txt", "u2", "u1 a cat sat down")
    figures = json.loads(howalike("wer", *files, "--ids", "--json", "-o", "each.csv").out)
    assert [figures[key] for key in ("substitutions", "deletions", "insertions", "length")] == [1, 2, 1, 5]
    assert [worst["id"] for worst in figures["worst"]] == ["u2", "u1"]
    assert (tmp_path / "each.csv").read_text().splitlines()[2].startswith("u2,2,2,1")


def test_wer_reads_nist_trn_by_its_ids(howalike, file):
    said = file("r.trn", "the cat sat (spk1_001)", "", "good (laughs) day (spk1_002)", "so (spk1_003)")
    heard = file("h.trn", "(spk1_003)", "good (laughs) day (spk1_002)", "a cat sat (spk1_001)")
    for options in (), ("--ids",):
        figures = json.loads(howalike("wer", said, heard, *options, "--json").out)
        assert (figures["errors"], figures["length"]) == (2, 7)
    one = file("one.trn", "the cat sat (spk1_001)")
    assert json.loads(howalike("wer", one, one, "--json").out)["length"] == 3
    assert json.loads(howalike("wer", one, one, "--no-ids", "--json").out)["length"] == 4
    assert refused(howalike("wer", said, file("h.txt", "a cat sat", "", "good day", "so")), "--no-ids")


@pytest.mark.parametrize(
    ("said", "heard", "asks"),
    [
        ("utt_a utt_b", "utt_a utt_b", True),
        ("spk-one spk-two", "spk-one spk-two", True),
        ("utta uttb uttc", "utta uttb uttc", True),
        ("alice bob carol", "carol alice bob", True),
        ("well so yes", "well so yes", False),
    ],
)
def test_wer_asks_about_ids_that_have_no_digit(howalike, file, said, heard, asks):
    files = [file(name, *(f"{word} the cat" for word in ids.split())) for name, ids in (("r", said), ("h", heard))]
    run = howalike("wer", *files)
    assert refused(run, "--ids", "--no-ids") if asks else run.code == 0


def test_spell_puts_accents_first(howalike, file):
    words = file("words.txt", "fate 900", "fête 1", "resumed 50", "résumé 1", "héhéhé 1", "role 1", "rule 70")
    run = howalike("spell", file("text.txt", "fete Resume hehehe rôle"), "--dictionary", words, "--max-distance", 1)
    assert run.column("suggestions") == ["fête; fate", "Résumé; Resumed", "héhéhé", "role; rule"]


def test_wer_lines_up_wide_characters(howalike, file):
    run = howalike(
        "wer", file("r.txt", "打开 wifi 设置吧", "好"), file("h.txt", "打 a wife 设备", "好", encoding="utf-16")
    )
    said, heard, marks = run.out.splitlines()[4:7]
    assert "57.14%" in run.out and "wifi -> wife" in run.out and "--unit mixed" in run.err
    assert cell_len(said[: said.index("wifi")]) == cell_len(heard[: heard.index("wife")]) == marks.index("S", 11)


def test_wer_reads_a_blank_line_as_silence_but_not_at_the_end(howalike, file):
    run = howalike("wer", file("r.txt", "a b", "c", "d"), file("h.txt", "a b", "c", "", "", " "), "--json")
    assert [json.loads(run.out)[key] for key in ("utterances", "deletions", "errors")] == [3, 1, 1]


def test_wer_keeps_to_words_where_chinese_is_spaced(howalike, file):
    run = howalike("wer", file("r.txt", "我们 想 喝水"), file("h.txt", "我们 想 喝茶"), "--json")
    assert json.loads(run.out)["length"] == 3


@pytest.mark.parametrize(
    ("heard", "options", "words"),
    [
        (["u1 a"], [], ["2 lines", "has 1"]),
        (["u1 a"], ["--ids"], ["h.txt lacks", "'u2'"]),
        (["u1 a", "u2 b", "u3 c"], ["--ids"], ["r.txt lacks", "'u3'"]),
        (["u1 a", "u2 b", "u1 c"], ["--ids"], ["h.txt, line 3", "'u1'"]),
        (["u2 b", "u1 a"], [], ["--ids", "--no-ids"]),
        (["a", "b"], ["--unit", "letter"], ["word, char, mixed"]),
    ],
)
def test_wer_refuses(howalike, file, heard, options, words):
    assert refused(howalike("wer", file("r.txt", "u1 a", "u2 b"), file("h.txt", *heard), *options), *words)


def test_find_in_text(howalike, file):
    run = howalike("find", "needle", file("hay.txt", "hay", "干草 nedle, needle", "nee", "dle"), "-k", 1)
    assert values(run) == [("2", "3", "8", "1", "nedle"), ("2", "10", "16", "0", "needle")]
    assert howalike("find", "pin", file("empty.txt")).out == "line,start,end,distance,match\n"


@pytest.mark.parametrize("name", ["genes.fasta", "genes.fa.gz", "reads.fastq.gz", "unnamed"])
def test_find_dna(howalike, tmp_path, name, monkeypatch):
    monkeypatch.setattr("howalike.tables.sequences._RECORDS", 2)
    records = {"a first": "tt" + SITE.lower(), "b": SITE[:10], "c": SITE[10:], "d": "", "e": "N" * 40 + REVERSED}
    if "fastq" in name:
        text = "".join(f"@{key}\n{bases}\n+\n{'I' * len(bases)}\n" for key, bases in records.items())
    else:
        text = "".join(f">{key}\r\n{bases[:7]}\r\n{bases[7:]}\r\n" for key, bases in records.items())
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    run = howalike("find", SITE.replace("CAGCA", "CAGCM"), name, "--dna")
    assert values(run) == [("a", "2", "22", "0", "+", SITE.lower()), ("e", "40", "60", "0", "-", REVERSED)]
    assert "2 of 5 records" in run.err


@pytest.mark.parametrize("width", [60, 10**6])
def test_find_in_records_that_are_cut_into_parts(howalike, file, monkeypatch, width):
    rng, lines = random.Random(0), []
    for name, sites in ("a", 300), ("b", 1), ("c", 200):
        copies = rng.choices([SITE, REVERSED, SITE[:9] + SITE[10:]], k=sites)
        bases = "".join(site + "".join(rng.choices("ACGT", k=rng.randrange(30))) for site in copies)
        lines += [f">{name}", *textwrap.wrap(bases, width)]
    whole = howalike("find", SITE, file("genome.fa", *lines), "--dna")
    assert len(whole.rows) == 501
    for size in 100, 1111:
        monkeypatch.setattr("howalike.tables.sequences._LETTERS", size)
        assert howalike("find", SITE, "genome.fa", "--dna") == whole


def test_find_refuses(howalike, file, tmp_path):
    (tmp_path / "cut.fa.gz").write_bytes(gzip.compress(f">a\n{SITE * 99}\n".encode())[:-20])
    (tmp_path / "binary.fa").write_bytes(bytes(range(255, 0, -1)))
    for name in file("a.csv", "name", "x"), file("b.fasta", SITE), file("c.fq", "@a", SITE), file("d.fa"), "cut.fa.gz":
        assert refused(howalike("find", SITE, name, "--dna"), name, "FASTA")
    assert refused(howalike("find", SITE, "binary.fa", "--dna"), "FASTA")
    assert refused(howalike("find", SITE, "absent.fa", "--dna"), "No such file")
    assert refused(howalike("find", "abc", "a.csv", "-k", 3), "matches everywhere", "--max-distance below 3")


def test_copied(howalike, file, tmp_path):
    (tmp_path / "essays").mkdir()
    task = "write some five hundred words on a novel that you have read in this term"
    copy = PASSAGE.replace("worst", "last")
    file("essays/a.txt", task, PASSAGE)
    file("essays/b.txt", task, "Well,", copy, "indeed", encoding="utf-16")
    file("essays/c.txt", task, "my own words")
    template = "--template", file("essays/task.txt", task)
    [row] = howalike("copied", "essays", *template).rows
    assert (row["left"], row["right"], row["left_text"], row["right_text"]) == ("a.txt", "b.txt", PASSAGE, copy)
    assert (int(row["right_start"]), float(row["similarity"])) == (len(task) + 7, 17 / 18)
    assert list(map(float, howalike("copied", "essays", *template, "--shares").column("share"))) == [1, 0.9, 0]
    assert len(json.loads(howalike("copied", "essays", "--json").out)["passages"]) == 6
    assert howalike("copied", "essays", "--min-words", 99).rows == []


def test_copied_needs_two_documents(howalike, file):
    file("only.txt", PASSAGE)
    assert refused(howalike("copied", "."), "1 document")


def test_spell(howalike, file):
    text = file("text.txt", "Teh cat’s 3rd 猫 www.x.org", "", "  cafe\u0301 well-known CXT, teh qqqqqq")
    words = file("words", "ten", "the", "cat", "cut", "Café", "well-known")
    assert values(howalike("spell", text, "--dictionary", words, "--max-distance", 1)) == [
        ("1", "1", "Teh", "The; Ten"),
        ("3", "20", "CXT", "CAT; CUT"),
        ("3", "25", "teh", "the; ten"),
        ("3", "29", "qqqqqq", ""),
    ]
    assert howalike("spell", words, "--dictionary", words).rows == []


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("d.txt", ["cut 90", "cat 5", "coat 1000", "cot 70"]),
        ("d.txt", ["word\tcount", "cat\t5", "coat\t1e3", "cot\t70", "cut\t90"]),
        ("d.csv", ["cut,90", "cat,5", "coat,1000", "cot,70"]),
        ("d.csv", ["rank,frequency,word", "4,5,cat", "1,1000,coat", "3,70,cot", "2,90,cut"]),
    ],
)
def test_spell_breaks_ties_by_frequency(howalike, file, name, lines):
    run = howalike("spell", file("text.txt", "cxt"), "--dictionary", file(name, *lines))
    assert run.column("suggestions") == ["cut; cot; cat; coat"]


def test_spell_in_chinese(howalike, file):
    words = file("d.txt", "北京大学 20 nt", "我们", "图书馆", "今天")
    run = howalike("spell", file("text.txt", "北京大雪", "我们今天去图书室看"), "--dictionary", words)
    assert values(run) == [("1", "1", "北京大雪", "北京大学"), ("2", "6", "图书室", "图书馆")]


def test_spell_needs_words(howalike, file):
    assert refused(howalike("spell", file("text.txt", "a"), "--dictionary", file("d.txt", " ")), "d.txt holds no words")
