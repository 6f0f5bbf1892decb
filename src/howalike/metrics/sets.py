"""The set metrics. Each similarity is a ratio of four counts, and each distance is 1 less the similarity."""

import math

from howalike.metrics.bags import SetMetric, UniverseMetric


class Jaccard(SetMetric):
    """Shared members over all members: |A ∩ B| / |A ∪ B|.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.Jaccard()), 3)
    0.4
    """

    names = ("jaccard",)
    monotone = True

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both, both + only_a + only_b

    def least_dice(self, similarity: float) -> float:
        return 2 * similarity / (1 + similarity)


class Dice(SetMetric):
    """Shared members over the mean size: 2 |A ∩ B| / (|A| + |B|).

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.Dice()), 3)
    0.571
    """

    names = ("dice",)
    monotone = True

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return 2 * both, 2 * both + only_a + only_b

    def least_dice(self, similarity: float) -> float:
        return similarity


class SokalSneath(SetMetric):
    """Jaccard, with the unshared members counted twice.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.SokalSneath()), 3)
    0.25
    """

    names = ("sokalsneath",)
    monotone = True

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both, both + 2 * (only_a + only_b)

    def least_dice(self, similarity: float) -> float:
        return 4 * similarity / (1 + 3 * similarity)


class Overlap(SetMetric):
    """Shared members over the smaller set: |A ∩ B| / min(|A|, |B|).

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.Overlap()), 3)
    0.667
    """

    names = ("overlap",)
    monotone = True

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both, both + min(only_a, only_b)


class Containment(SetMetric):
    """The share of the first set that is in the second: |A ∩ B| / |A|.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.Containment()), 3)
    0.667
    """

    names = ("containment",)
    monotone = True
    symmetric = False

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both, both + only_a


class SimpleMatching(UniverseMetric):
    """The share of possible members on which the sets agree, present or absent.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.SimpleMatching(universe=10)), 3)
    0.7
    """

    names = ("simple_matching",)
    monotone = True

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both + neither, both + neither + only_a + only_b


class RogersTanimoto(UniverseMetric):
    """Simple matching, with the disagreements counted twice.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.RogersTanimoto(universe=10)), 3)
    0.538
    """

    names = ("rogerstanimoto",)
    monotone = True

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both + neither, both + neither + 2 * (only_a + only_b)


class RussellRao(UniverseMetric):
    """The share of possible members that both sets have.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.RussellRao(universe=10)), 3)
    0.2
    """

    names = ("russellrao",)
    monotone = True
    reflexive = False

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both, both + neither + only_a + only_b


class Matthews(UniverseMetric):
    """The correlation of presence in one set with presence in the other (phi), from -1 to 1.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.Matthews(universe=10)), 3)
    0.356
    """

    names = ("matthews",)
    monotone = True
    similarity_range, distance_range = (-1.0, 1.0), (0.0, 2.0)

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        spread = ((both + only_a) * (neither + only_b)) * ((both + only_b) * (neither + only_a))
        return both * neither - only_a * only_b, math.sqrt(spread)


class Yule(UniverseMetric):
    """Yule's Q: how far agreement outweighs disagreement, from -1 to 1.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> round(ha.similarity({1, 2, 3}, {2, 3, 4, 5}, ha.Yule(universe=10)), 3)
    0.667
    """

    names = ("yule",)
    monotone = True
    similarity_range, distance_range = (-1.0, 1.0), (0.0, 2.0)
    undefined = 1.0  # as in SciPy

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both * neither - only_a * only_b, both * neither + only_a * only_b
