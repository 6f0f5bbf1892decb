"""The classic exercises on distance and similarity, each with its working.

Run it with: python examples/textbook.py
Each answer is worked out by hand, and then checked against howalike's.
"""

import math
import sys
import textwrap

import howalike as ha


def lesson(title: str, text: str) -> None:
    print(f"\n{'=' * 100}\n{title}\n\n{textwrap.fill(text, 100)}\n")


def check(what: str, working: str, by_hand: float, computed: float) -> None:
    if not math.isclose(computed, by_hand, rel_tol=1e-12):
        sys.exit(f"{what}: {working} is {by_hand}, but howalike gives {computed}.")
    print(f"* {what}: {working} = {computed:.6g}")


def show(explanation: ha.Explanation) -> None:
    print(textwrap.indent(str(explanation), "    "), end="\n\n")


def minkowski() -> None:
    lesson("Minkowski distance", "The higher the power p, the more the largest gap decides.")
    a, b = (0, 0), (3, 4)
    show(ha.explain(a, b, "euclidean"))
    check("Manhattan, p = 1", "3 + 4", 7, ha.distance(a, b, "minkowski", p=1))
    check("Euclidean, p = 2", "√(9 + 16)", 5, ha.distance(a, b, "minkowski", p=2))
    check("Chebyshev, p = ∞", "max(3, 4)", 4, ha.distance(a, b, "minkowski", p=math.inf))


def cosine() -> None:
    lesson(
        "Cosine",
        "Two people, as height and weight: the cosine compares their build and not their size. Many texts call the "
        'cosine itself the "cosine distance" (余弦距离). Here that is `similarity`, and `distance` is 1 less it.',
    )
    a, b = (180, 90), (170, 60)
    show(ha.explain(a, b, "cosine"))
    by_hand = 36000 / math.sqrt(40500 * 32500)
    check("similarity", "36000 / √(40500 × 32500)", by_hand, ha.similarity(a, b, "cosine"))
    check("distance", "1 − similarity", 1 - by_hand, ha.distance(a, b, "cosine"))
    for angle, other, value in (0, (2, 0), 1), (90, (0, 2), 0), (180, (-2, 0), -1):
        check(f"(1, 0) and {other}", f"cos {angle}°", value, ha.similarity((1, 0), other, "cosine"))


def sentences() -> None:
    lesson("The cosine of two sentences", "Cut each into words and count them. The answer depends on the cuts.")
    a, b = "他不仅是一个歌手，还是一个舞者", "他既是一个歌手，也是一个舞者"
    show(ha.explain(a, b, "cosine"))
    check("with 还是 as one word", "9 / √130", 9 / math.sqrt(130), ha.similarity(a, b, "cosine"))
    a, b = "他 不仅 是 一个 歌手 还 是 一个 舞者", "他 既 是 一个 歌手 也 是 一个 舞者"
    check("with 还 and 是 apart", "11 / √(13 × 13)", 11 / 13, ha.similarity(a, b, "cosine", tokens=str.split))


def counts() -> None:
    a, b = (1, 1, 0, 2, 2, 1, 1, 0, 1), (1, 0, 1, 2, 2, 1, 0, 1, 1)
    lesson(
        "Four ways to compare counts",
        f"The second cut gives the counts {a} and {b}, so a·b = 11 and a·a = b·b = 13.",
    )
    check("cosine", "11 / √(13 × 13)", 11 / 13, ha.similarity(a, b, "cosine"))
    check("Tanimoto", "11 / (13 + 13 − 11)", 11 / 15, ha.similarity(a, b, "tanimoto"))
    check("weighted Jaccard", "Σ min / Σ max = 7 / 11", 7 / 11, ha.similarity(a, b, "weighted_jaccard"))
    present = [[count > 0 for count in row] for row in (a, b)]
    check("Jaccard of what is present", "5 / 9", 5 / 9, ha.similarity(*present, "jaccard"))


def edit_distance() -> None:
    lesson("Edit distance", "The fewest insertions, deletions and substitutions that turn one word into another.")
    show(ha.explain("good", "golden"))
    word, seen = "good", ["good"]
    for step in ha.edits("good", "golden"):
        word = word[: step.position] + step.new + word[step.position + len(step.old) :]
        seen.append(word)
    check("the steps, replayed", " → ".join(seen), 3, len(seen) - 1)
    check("what is left to do", f"{word} to golden", 0, ha.distance(word, "golden"))


def jaccard() -> None:
    lesson(
        "Jaccard",
        'Shared members over all members. Many texts call this coefficient itself the "Jaccard distance" (杰卡德距离). '
        "Here that is `similarity`, and `distance` is 1 less it.",
    )
    show(ha.explain({1, 2, 3}, {2, 3, 5}))
    check("{1, 2, 3} and {2, 3, 5}", "2 / 4", 1 / 2, ha.similarity({1, 2, 3}, {2, 3, 5}))
    a, b = [1, 2, 3, 4, 5], [4, 5, 6, 7, 8]
    check(f"{a} and {b}", "2 / 8", 1 / 4, ha.similarity(a, b, "jaccard"))
    check("their distance", "1 − 2 / 8", 3 / 4, ha.distance(a, b, "jaccard"))


def binary_attributes() -> None:
    lesson(
        "Yes-or-no attributes",
        "The symmetric distance counts the attributes that neither has as agreement, and the asymmetric one leaves "
        "them out. This pair has none, so the two agree.",
    )
    a, b = (0, 1, 1, 0), (1, 0, 1, 1)
    show(ha.explain(a, b, "jaccard"))
    check("Jaccard similarity", "1 / (1 + 1 + 2)", 1 / 4, ha.similarity(a, b, "jaccard"))
    check("symmetric distance", "(1 + 2) / (1 + 1 + 2 + 0)", 3 / 4, ha.distance(a, b, "simple_matching"))
    check("asymmetric distance", "(1 + 2) / (1 + 1 + 2)", 3 / 4, ha.distance(a, b, "jaccard"))


def mahalanobis() -> None:
    lesson(
        "Mahalanobis distance",
        "The population (±4, 0), (0, ±1) has the variances 32/3 across and 2/3 upwards. (3, 0) and (0, 3) are equally "
        "far from its mean by the ruler, but the first is much less of a surprise.",
    )
    metric = ha.Mahalanobis.fit([(4, 0), (-4, 0), (0, 1), (0, -1)])
    show(ha.explain((3, 0), metric.mean, metric))
    across, upwards = metric.to_population([(3, 0), (0, 3)])
    check("(3, 0)", "√(9 ÷ 32/3) = √(27/32)", math.sqrt(27 / 32), across)
    check("(0, 3)", "√(9 ÷ 2/3) = √(27/2)", math.sqrt(27 / 2), upwards)


def classifiers() -> None:
    lesson(
        "Scoring a classifier",
        "Matthews is (TP × TN − FP × FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN)), and 0 is no better than chance. "
        "Jaccard is TP / (TP + FP + FN).",
    )
    table = ha.Confusion.from_counts([[26, 20], [29, 25]])  # [[TN, FP], [FN, TP]]
    by_hand = (25 * 26 - 20 * 29) / math.sqrt(45 * 54 * 46 * 55)
    check("Matthews of TP 25, FP 20, FN 29, TN 26", "70 / √(45 × 54 × 46 × 55)", by_hand, table.matthews())
    table = ha.Confusion.from_counts([[18, 26], [26, 30]])
    check("Jaccard of TP 30, FP + FN 52", "30 / 82", 15 / 41, table.jaccard("binary"))

    lesson("Many classes", "Of 100 rows in five classes, 18 are right. Each other row is one FP and one FN.")
    truth = [row % 5 for row in range(100)]
    predicted = truth[:18] + [(label + 1) % 5 for label in truth[18:]]
    check("micro Jaccard", "18 / (18 + 82 + 82)", 9 / 91, ha.jaccard_score(truth, predicted, average="micro"))

    lesson(
        "A rare class", "Ten rows in a thousand are positive, and the model always says no. Only accuracy is fooled."
    )
    table = ha.Confusion([0] * 990 + [1] * 10, [0] * 1000)
    check("accuracy", "990 / 1000", 0.99, table.accuracy())
    check("Jaccard", "0 / (0 + 0 + 10)", 0, table.jaccard("binary"))
    check("Matthews", "0 / 0, by convention", 0, table.matthews())


def main() -> None:
    minkowski()
    cosine()
    sentences()
    counts()
    edit_distance()
    jaccard()
    binary_attributes()
    mahalanobis()
    classifiers()


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would otherwise refuse the Chinese
    main()
