import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import howalike as ha
from howalike.inputs.text import IGNORABLE, clean, clean_all

pytestmark = pytest.mark.kernels
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def compiled(tokens, texts, ignore=()):
    data, edges, totals = tokens.cut(texts, ignore)
    spelt = [data[start:end].tobytes().decode(errors="surrogatepass") for start, end in edges.reshape(-1, 2)]
    return [spelt[start:end] for start, end in zip([0, *totals], totals)]


@pytest.mark.parametrize(
    ("tokens", "text", "expected"),
    [
        (ha.Words(), "I saw a café, twice!", "I|saw|a|café|twice"),
        (ha.Words(), "打开wifi设置 café中文", "打开|wifi|设置|café|中文"),
        (ha.Words(), "हिन्दी भाषा ❤️", "हिन्दी|भाषा"),
        (ha.Words(extra=["云图信息"]), "青松云图信息技术", "青松|云图信息|技术"),
        (ha.Words(2), "one,  two three", "one two|two three"),
        (ha.Words(3), "too short", "too short"),
        (ha.Chars(), "a  cat", " a | ca|cat|at "),
        (ha.Chars(), "北京市 京TV", "北京|京市|京| TV|TV "),
        (ha.Chars(2), "a 猫😀", "a | 猫|猫😀"),
        (ha.Chars(5), "abc", "abc"),
    ],
)
def test_cutting(tokens, text, expected):
    assert tokens(text) == compiled(tokens, [text])[0] == expected.split("|")


@seeded
@given(st.text("aZ09_ .\0é\u3000я😀\ud800@[`{/:", max_size=200), st.integers(1, 20))
def test_cutting_against_plain_python(text, n):
    assert ha.Words()(text) == re.findall(r"\w+", text)
    assert ha.Chars(n)(text) == [text[at : at + n] for at in range(max(len(text) - n + 1, bool(text)))]
    assert ha.Chars()(text) == [f" {word} "[at : at + 3] for word in text.split() for at in range(len(word))]


@seeded
@given(
    st.lists(st.text("aZ09_ .\0\x01\x1cé\u0301\u3000я😀\ud800北京大学𠀀，Ａ", max_size=70), min_size=1, max_size=4),
    st.sampled_from([ha.Words(), ha.Words(3), ha.Chars(), ha.Chars(1), ha.Chars(4)]),
    st.sampled_from([(), ("space",), ("case",), IGNORABLE]),
)
def test_one_text_is_cut_as_many_are(texts, tokens, ignore):
    assert [tokens(text, ignore) for text in texts] == compiled(tokens, texts, ignore)


@seeded
@given(st.lists(st.text("ab\0é", max_size=40), min_size=2, max_size=8), st.sampled_from([1, 7, 8, 9, 15, 16, 17]))
def test_numbering_keeps_distinct_tokens_apart(texts, n):
    sets = [set(ha.Chars(n)(text)) for text in texts]
    assert ha.pdist(texts, ha.Jaccard(ha.Chars(n))).tolist() == ha.pdist(sets).tolist()


def test_a_vocabulary_grows():
    words = [f"{'x' * (n % 23)}{n}" for n in range(30_000)]
    assert ha.similarity(" ".join(words[:20_000]), " ".join(words[10_000:]), "jaccard") == 1 / 3


@pytest.mark.parametrize(
    ("ignore", "a", "b"),
    [
        ("case", "Straße ΟΔΟΣ", "STRASSE οδος"),
        ("width", "ＡＢＣ１　ｶﾞ", "ABC1 ガ"),
        ("space", " a \t\u3000b\n", "a b"),
        ("punctuation", "a.b，c-d", "abcd"),
        ("accents", "Łódź Crème", "Lodz Creme"),
    ],
)
def test_only_what_is_named_is_ignored(ignore, a, b):
    assert ha.similarity(a, b, ha.Jaccard(ha.Chars(50), ignore)) == 1
    assert ha.similarity({a}, {b}, ha.Jaccard(ignore=ignore)) == 1
    assert ha.similarity(a, b, ha.Jaccard(ha.Chars(50), set(IGNORABLE) - {ignore})) == 0


def test_ignoring_keeps_meaning():
    assert clean("10² が कु", IGNORABLE) == "10² が कु"


@seeded
@given(st.lists(st.text("aAe\u0301É\0 ,ßİＡ中", max_size=9), max_size=5), st.sets(st.sampled_from(IGNORABLE)))
def test_a_batch_is_cleaned_as_one_text_is(texts, ignore):
    ignore = tuple(ignore)
    assert clean_all(texts, ignore) == [clean(unicodedata.normalize("NFD", text), ignore) for text in texts]


@pytest.mark.parametrize("ignore", [("case",), ("punctuation",), ("case", "width", "punctuation", "accents")])
def test_ascii_is_cleaned_as_other_text_is(ignore):
    text = "".join(map(chr, range(128)))
    assert clean(text, ignore) + "中" == clean(text + "中", ignore)
    assert clean_all([text, "É,", "A,"], ignore) == [clean(text, ignore), clean("É,", ignore), clean("A,", ignore)]


def test_a_function_can_cut():
    assert ha.similarity("A;b", "a;c", "jaccard", tokens=lambda text: text.split(";"), ignore="case") == 1 / 3


def test_extra_words_stay_whole_whatever_their_neighbours():
    words = ha.Words(extra=["云图", "云图书", "T恤", "大学"])
    assert ha.Words(extra=["云图"])("北京云图书店") == ["北京", "云图", "书店"]
    assert words("云图书店的T恤, 大学生") == ["云图书", "店", "的", "T恤", "大学", "生"]
    assert ha.similarity("北京云图书店", "云图", "containment", tokens=ha.Words(extra=["云图"])) == pytest.approx(1 / 3)


def test_words_added_to_rjieba_have_no_say():
    import rjieba

    before = ha.Words()("他是一个蓝色歌手")
    rjieba.add_word("蓝色歌手", 10**6, None)
    assert "蓝色歌手" in rjieba.cut("他是一个蓝色歌手")
    assert ha.Words()("他是一个蓝色歌手") == before
