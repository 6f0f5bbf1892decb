"""Edits of one text. Each takes a random generator and a text, and returns the text unchanged where it cannot apply."""

import re
import string
from collections.abc import Callable
from random import Random

from training.generators.vocabulary import load_vocabulary

Edit = Callable[[Random, str], str]
_DIACRITICS = {"a": "áàâäãạ", "e": "éèêẹ", "i": "íìị", "o": "óòôöọ", "u": "úùüủ", "n": "ñń", "c": "çč"}


def replace_match(random: Random, text: str, pattern: str, edit: Edit) -> str:
    """Apply `edit` to a random match of `pattern`."""
    if not (matches := list(re.finditer(pattern, text))):
        return text
    match = random.choice(matches)
    return text[: match.start()] + edit(random, match[0]) + text[match.end() :]


def draw_character_like(random: Random, character: str) -> str:
    if character.isdigit():
        return random.choice(string.digits.replace(character, ""))
    if character > "\u3000":
        return random.choice(load_vocabulary().chinese_characters)
    letter = random.choice("aeioulnrstchmdbkpg".replace(character.lower(), ""))
    return letter.upper() if character.isupper() else letter


def _edit_character(random: Random, text: str, index: int, substitution_rate: float) -> str:
    head, character, following, tail = text[:index], text[index], text[index + 1 : index + 2], text[index + 2 :]
    if random.random() < substitution_rate:
        other = draw_character_like(random, character)
        return head + random.choice([other, other, character + other]) + following + tail
    return head + random.choice([following, character * 2 + following, following + character]) + tail


# Edits that keep the entity.


def add_typo(random: Random, text: str) -> str:
    """Drop, double, transpose, replace or insert a character anywhere. The first one is seldom replaced."""
    if len(text) < 4:
        return text
    index = random.randrange(len(text) - 1)
    return _edit_character(random, text, index, 0.3 if index and text[index - 1] != " " else 0.02)


def add_evident_typo(random: Random, text: str) -> str:
    """Mistype the inside of a long word, which leaves no doubt about the word."""

    def mistype(random: Random, word: str) -> str:
        index = random.randrange(1, len(word) - 2)
        if len(text) < 12 and word == text:
            return word[:index] + word[index + 1] + word[index] + word[index + 2 :]
        return _edit_character(random, word, index, 0.4)

    return replace_match(random, text, r"\b[A-Za-z]{5,}\b", mistype) if len(text) > 9 else text


def change_form(random: Random, text: str) -> str:
    """Change only case, punctuation, spacing or diacritics."""
    choice = random.randrange(6)
    if choice == 0:
        return random.choice([str.upper, str.lower, str.title])(text)
    if choice == 1:
        return replace_match(random, text, r"(?<=[a-z]{2}) (?=[A-Za-z]{2})", lambda *_: random.choice(["", "-", ", "]))
    if choice == 2:
        return replace_match(random, text, r"\b[A-Za-z]{7,}\b", lambda _, word: f"{word[:4]} {word[4:]}")
    if choice == 3:
        return replace_match(random, text, "[aeiounc]", lambda _, letter: random.choice(_DIACRITICS[letter]))
    if choice == 4:
        return (
            f"The {text}"
            if text.isascii() and " " in text
            else " ".join(text)
            if text.isalpha() and len(text) < 5
            else text
        )
    return replace_match(random, text, r"(?<=[a-z]) (?=[A-Z][a-z])", lambda *_: random.choice([" & ", " and ", " of "]))


def pluralize_word(random: Random, text: str) -> str:
    if text.count(" ") < 2:
        return text
    return replace_match(
        random, text, r"[a-z]{4}[b-rt-z]$", lambda _, end: end[:-1] + "ies" if end[-1] == "y" else end + "s"
    )


def abbreviate_word(random: Random, text: str) -> str:
    """Shorten a word after the first to a prefix, or to its consonants."""

    def shorten(random: Random, word: str) -> str:
        if random.random() < 0.35:
            return word[0] + re.sub("[aeiou]", "", word[1:])
        return word[: random.choice([3, 4, 4, 5])] + random.choice([".", ""])

    return replace_match(random, text, r"(?<= )[A-Za-z]{7,}\b", shorten)


def make_acronym(random: Random, text: str) -> str:
    words = [word for word in text.split() if word.lower() not in ("of", "and", "the")]
    return "".join(word[0] for word in words).upper() if len(words) >= 3 and all(map(str.isalpha, words)) else text


# Edits that make another entity.


def change_number(random: Random, text: str) -> str:
    def change(random: Random, digits: str) -> str:
        index = random.randrange(len(digits))
        changed = random.choice(
            [
                str(abs(int(digits) + random.choice([-2, -1, 1, 2, 10]))).zfill(len(digits)),
                digits[:index] + draw_character_like(random, digits[index]) + digits[index + 1 :],
                digits[:index] + digits[index : index + 2][::-1] + digits[index + 2 :],
                str(random.randint(1, 9 * 10 ** len(digits[1:]))),
                f"{digits[0]}.{digits[1:]}" if len(digits) == 2 and "." not in text else digits + "5",
            ]
        )
        return changed if changed.strip("0.") != digits.strip("0") else str(int(digits) + 1)

    return replace_match(random, text, "[0-9]{1,12}", change)


def change_diacritic(random: Random, text: str) -> tuple[str, str]:
    """Return two texts with different diacritics on one letter."""
    if not (matches := list(re.finditer("[aeiou]", text))):
        return text, text
    match = random.choice(matches)
    first, second = (
        text[: match.start()] + mark + text[match.end() :] for mark in random.sample(_DIACRITICS[match[0]], 2)
    )
    return first, second


def make_similar_word(random: Random, word: str) -> str:
    """Return another word that looks like `word`: with another first letter, ending or syllable."""
    index = random.randrange(1, max(len(word) - 1, 2))
    two_letters = draw_character_like(random, "x") + draw_character_like(random, "x")
    return random.choice(
        [
            draw_character_like(random, word[0]) + word[1:],
            word[:index] + two_letters + word[index + 2 :],
            word[:index] + two_letters + word[index:-1] + word[-1],
        ]
    )


def make_similar_short_name(random: Random, word: str) -> str:
    """Likewise for a value of one short word, where any edit makes another name."""
    index = random.randrange(len(word))
    return random.choice(
        [
            make_similar_word(random, word),
            word[:index] + draw_character_like(random, word[index]) + word[index + 1 :],
            word + random.choice(["a", "ia", "ese", "ton", "ka", "ville"]),
        ]
    )


def exchange_parts(random: Random, text: str) -> tuple[str, str]:
    """Return two texts in which two words have changed places around a third."""
    words = text.split() if " " in text else [text[: len(text) // 2], text[len(text) // 2 :]]
    is_latin = text.isascii()
    middle = random.choice(["to", "vs", "for", "from"] if is_latin else "到对转")
    separator = " " if is_latin else ""
    return (
        separator.join([*words[:-2], words[-2], middle, words[-1]]),
        separator.join([*words[:-2], words[-1], middle, words[-2]]),
    )


def draw_qualifiers(random: Random, is_chinese: bool) -> list[str]:
    """Return two or more qualifiers of one kind, which distinguish variants of a name."""
    vocabulary = load_vocabulary()
    number = random.choice([random.randint(1, 12), random.randint(1, 500)])
    if is_chinese:
        kinds = [
            [f"第{digit}" for digit in "一二三四五六"],
            [f"{letter}区" for letter in "ABCD"],
            [f"{number + step}号" for step in range(4)],
            random.sample(vocabulary.chinese_words, 4),
            random.sample(vocabulary.chinese_characters, 4),
        ]
    else:
        letter = random.choice("ABCDFGJ")
        word = random.choice(vocabulary.proper_names)
        kinds = [
            [str(number + step) for step in (0, 1, 2, 10)],
            list(random.choice(["ABCDEF", "NSEW", "SMLX"])),
            ["XS", "XL", "XXL", "XXXL"],
            ["I", "II", "III", "IV"],
            [letter, f"{letter}+", f"{letter}-", f"{letter}#"],
            [f"{number} {unit}" for unit in ("mg", "g", "ml", "mm", "µg", "kg", "GB")],
            [f"{number}{symbol}" for symbol in ("%", "€", "£", "'", '"')],
            [f"{number}", f"-{number}"],
            [f"<{number}", f">{number}"],
            [f"{letter}{number}{suffix}" for suffix in ("", "0", "X", "B", "-2")],
            [word, make_similar_word(random, word)],
            *([random.choice(vocabulary.words[:3000]).title() for _ in range(5)] for _ in range(5)),
        ]
    qualifiers = random.choice(kinds)
    return random.sample(qualifiers, len(qualifiers))


def insert_word(text: str, word: str, position: float) -> str:
    """Insert `word` at a relative `position` from 0 to 1."""
    if not text.isascii() and " " not in text:
        index = round(position * len(text))
        return text[:index] + word + text[index:]
    words = text.split()
    words.insert(round(position * len(words)), word)
    return " ".join(filter(None, words))
