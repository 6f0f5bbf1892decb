import json
import math

import pytest

import howalike as ha


@pytest.fixture
def distances(howalike):
    def run(*arguments):
        done = howalike("compare", *arguments, "--json")
        assert done.code == 0, done.err
        return {name: scores["distance"] for name, scores in json.loads(done.out).items()}

    return run


def test_vectors(distances):
    found = distances("0,0", "3,4")
    assert [found[name] for name in ("manhattan", "euclidean", "chebyshev", "cosine")] == [7, 5, 4, None]
    assert not {"jaccard", "levenshtein", "mahalanobis"} & set(found)
    assert distances("0,1,1,0", "1,0,1,1")["simple_matching"] == 0.75


@pytest.mark.parametrize("pair", [("-3,0", "0,-4"), ("(-3, 0)", "[0 -4]"), ("-3，0", "0，-4.0"), ("-3e0,0", "0,-4")])
def test_ways_to_type_a_vector(distances, pair):
    assert distances(*pair)["euclidean"] == 5


def test_sets_and_weights(distances):
    assert distances("{1,2,3}", "{2, 3, 5}")["jaccard"] == 0.5
    assert distances("{苹果，梨}", "{'梨', 007}", "--universe", 4)["simple_matching"] == 0.5
    assert distances("{7}", "{007}")["jaccard"] == 1
    assert distances("{a:1,b:3}", "{a:2}")["weighted_jaccard"] == 0.8
    assert distances("1,2,3", "2,3", "--as", "set")["containment"] == 1 / 3


def test_texts(distances):
    found = distances("Good day", "golden day")
    assert found == {name: ha.distance("Good day", "golden day", name) for name in found}
    assert {"levenshtein", "osa", "indel", "jaro_winkler", "cosine", "jaccard"} <= set(found)
    assert distances("Good", "golden", "--ignore", "case")["levenshtein"] == 3
    assert distances("abc", "abd", "--tokens", "chars:1")["jaccard"] == 0.5
    assert distances("13800138000", "13800138001")["levenshtein"] == 1


def test_the_working_is_that_of_explain(howalike, file):
    assert howalike("compare", "good", "golden", "-m", "levenshtein").out == f"{ha.explain('good', 'golden')}\n"
    assert "3 + 4 = 7" in howalike("compare", "0,0", "3,4", "--metric", "minkowski", "--p", 1).out
    population = file("p.csv", "宽,高", "0,0", "2,0", "0,2", "2,2")
    arguments = "compare", "4,5", "1,1", "--metric", "mahalanobis", "--population", population
    assert "宽" in howalike(*arguments).out
    assert json.loads(howalike(*arguments, "--json").out)["distance"] == pytest.approx(math.sqrt(75 / 4))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["1,2,3", "1,2"], "length 3"),
        (["{1,2}", "good"], "--as text"),
        (["a", "b", "--metric", "levenstein"], "levenshtein"),
        (["a", "b", "--metric", "euclidean"], "numbers"),
        (["1,2", "3,4", "--metric", "mahalanobis"], "--population"),
        (["{1}", "{2}", "--metric", "matthews"], "--universe"),
        (["1,2", "3,4", "--metric", "cosine", "--p", 3], "--p"),
        (["1,2", "3,4", "--p", 0], "above 0"),
        (["a", "b", "--ignore", "colour"], "colour"),
        (["a", "b", "--metrc", "osa"], "--metrc"),
        (["1", "2", "--column", "name"], "only with --table"),
        (["1", "2", "--table", "t.csv", "--universe", 9], "do not go with --table"),
    ],
)
def test_faults(howalike, tmp_path, arguments, said):
    done = howalike("compare", *arguments, "--report", "r.html")
    assert (done.code, done.out, list(tmp_path.iterdir())) == (2, "", [])
    assert said in done.err
