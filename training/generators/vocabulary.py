"""The words and names that generated values are made of."""

import functools
from random import Random

from howalike.records.normalization.lexicons import list_words
from howalike.records.normalization.people import list_given_names, list_nickname_pairs
from training.datasets import read_lines

CHINESE_TRADES = [
    "科技",
    "贸易",
    "电子",
    "建筑工程",
    "食品",
    "物流",
    "机械",
    "医药",
    "文化传媒",
    "实业",
    "网络",
    "服装",
    "餐饮管理",
    "信息技术",
    "化工",
    "置业",
]
CHINESE_INSTITUTIONS = [
    "医院",
    "小学",
    "中学",
    "超市",
    "酒店",
    "支行",
    "大厦",
    "研究所",
    "服务中心",
    "管理处",
    "分公司",
    "营业部",
]
CHINESE_PLACES = list_words("chinese", "places")
CHINESE_FAMILY_NAMES = "".join(list_words("chinese", "family_names"))


def draw_skewed[T](random: Random, items: list[T] | str, offset: int = 20) -> T | str:
    """Draw from a Zipf-like distribution, in which the first `offset` items are about equally common."""
    return items[int(offset * (1 + len(items) / offset) ** random.random() - offset) % len(items)]


class Vocabulary:
    def __init__(self) -> None:
        dictionary = [word for word in read_lines("words_en.txt.gz") if word.isascii() and word.isalpha()]
        by_frequency = read_lines("glove_50d_50k_words.txt")[150:]
        known = set(dictionary)
        self.words = [word for word in by_frequency if word in known and len(word) > 2]
        self.proper_names = [word.title() for word in by_frequency if word.title() in known and word not in known]
        self.proper_names = [name for name in self.proper_names if len(name) > 3]
        Random(0).shuffle(self.proper_names)
        self.nicknames: dict[str, list[str]] = {}
        for name, nickname in list_nickname_pairs():
            self.nicknames.setdefault(name.title(), []).append(nickname.title())
        given_names = set(list_given_names())
        self.given_names = [word.title() for word in by_frequency if word in given_names]
        self.chinese_words = [word for word in read_lines("company_names_zh.txt.gz")[::7] if len(word) <= 4]
        self.chinese_characters = "".join(self.chinese_words[::9])


load_vocabulary = functools.cache(Vocabulary)


def make_pseudoword(random: Random) -> str:
    """Return a pronounceable word that is in no dictionary."""
    syllables = (
        random.choice(
            ["b", "c", "d", "f", "g", "h", "k", "l", "m", "n", "p", "r", "s", "t", "v", "z", "br", "st", "ch", "tr"]
        )
        + random.choice("aeiou")
        + random.choice(["", "", "", "n", "r", "l", "s"])
        for _ in range(random.choice([2, 2, 3]))
    )
    return "".join(syllables).title()
