"""The attributes of generated entities: how a value is drawn, written in another way, and changed to another value."""

import datetime
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from training.generators import edits
from training.generators.edits import Edit, replace_match
from training.generators.vocabulary import (
    CHINESE_FAMILY_NAMES,
    CHINESE_INSTITUTIONS,
    CHINESE_PLACES,
    CHINESE_TRADES,
    draw_skewed,
    load_vocabulary,
    make_pseudoword,
)

# name: identifies the entity. fixed: another value makes another entity. contact: may change. metadata: of the record.
Role = Literal["name", "fixed", "contact", "metadata"]
_STREET_TYPES = {
    "Street": "St",
    "Road": "Rd",
    "Avenue": "Ave",
    "Court": "Ct",
    "Place": "Pl",
    "Terrace": "Ter",
    "Way": "Way",
}
_LEGAL_FORMS = {
    "Ltd": "Limited",
    "Inc.": "Incorporated",
    "Corp": "Corporation",
    "LLC": "L.L.C.",
    "GmbH": "G.m.b.H.",
    "BV": "B.V.",
}


@dataclass(frozen=True)
class Attribute:
    column_names: Sequence[str]
    role: Role
    draw: Callable[[], str]
    rewrites: Sequence[Edit] = ()  # that keep the value's meaning
    changes: Sequence[Edit] = ()  # to a similar value with another meaning
    weakenings: Sequence[Edit] = ()  # that keep the entity only if another attribute confirms it
    is_identifying: bool = False  # whether an equal value is strong evidence
    is_shared: bool = False  # by the members of a household, or the firms at one address
    accepts_qualifier: bool = False
    is_exclusive: bool = False  # whether only one of the attributes that are so marked has a value


class Attributes:
    """Creates the attributes of one table, which has its own language and pools of values."""

    def __init__(self, random: Random, entity_count: int) -> None:
        self.random = random
        self.entity_count = entity_count
        self.vocabulary = load_vocabulary()
        self.is_chinese = random.random() < 0.22
        self.uses_pseudowords = random.random() < 0.3

    def make_pool(self, draw: Callable[[], str], size: float) -> Callable[[], str]:
        """Return a function that draws among about `size` values, of which some are common."""
        values: dict[int, str] = {}
        indices = list(range(max(int(size), 2)))

        def draw_from_pool() -> str:
            index = int(draw_skewed(self.random, indices, max(len(indices) // 30, 3)))
            return values.get(index) or values.setdefault(index, draw())

        return draw_from_pool

    def draw_proper_name(self) -> str:
        if self.is_chinese:
            return self.random.choice(self.vocabulary.chinese_words)
        return (
            make_pseudoword(self.random) if self.uses_pseudowords else self.random.choice(self.vocabulary.proper_names)
        )

    def draw_word(self) -> str:
        return self.draw_proper_name() if self.is_chinese else str(draw_skewed(self.random, self.vocabulary.words, 200))

    def draw_phrase(self, min_words: int, max_words: int) -> str:
        words = [self.draw_word() for _ in range(self.random.randint(min_words, max_words))]
        return "".join(words) if self.is_chinese else " ".join(words)

    def draw_digits(self, count: int) -> str:
        return str(self.random.randrange(2 * 10 ** (count - 1), 10**count))

    def _shorten_given_name(self, random: Random, name: str) -> str:
        given, _, rest = name.partition(" ")
        return f"{random.choice(self.vocabulary.nicknames.get(given, [given]))} {rest}".strip()

    def _change_given_name(self, random: Random, name: str) -> str:
        if self.is_chinese:
            return name[:-1] + random.choice(self.vocabulary.chinese_characters)
        given, _, rest = name.partition(" ")
        gendered = given[:-1] + "o" if given.endswith("a") else given + "a"
        return f"{gendered if random.random() < 0.15 else self.draw_given_name()} {rest}".strip()

    def draw_given_name(self) -> str:
        if self.is_chinese:
            return "".join(
                self.random.choices(self.vocabulary.chinese_characters[:900], k=self.random.choice([1, 2, 2]))
            )
        return (
            make_pseudoword(self.random)
            if self.uses_pseudowords
            else str(draw_skewed(self.random, self.vocabulary.given_names))
        )

    def make_given_name(self) -> Attribute:
        weakenings = [lambda _, name: name[0], lambda _, name: f"{name} {self.draw_given_name()}"]
        rewrites = [self._shorten_given_name, edits.change_form]
        draw = self.make_pool(self.draw_given_name, 2500)
        return Attribute(
            ["first_name", "given name", "Vorname"], "name", draw, rewrites, [self._change_given_name], weakenings
        )

    def make_family_name(self) -> Attribute:
        draw = self.make_pool(self.draw_proper_name, self.random.choice([3000, 40_000]))
        return Attribute(
            ["last_name", "surname"], "name", draw, [edits.change_form, edits.add_evident_typo], is_shared=True
        )

    def make_full_name(
        self, column_names: Sequence[str] = ("name", "name", "full name", "customer", "employee")
    ) -> Attribute:
        draw_given = self.make_given_name().draw
        if self.is_chinese:

            def draw_chinese() -> str:
                return str(draw_skewed(self.random, CHINESE_FAMILY_NAMES, 8)) + draw_given()

            return Attribute(["姓名", "name"], "name", draw_chinese, [edits.change_form], [self._change_given_name])
        draw_family = self.make_family_name().draw

        def invert(random: Random, name: str) -> str:
            given, _, family = name.rpartition(" ")
            return f"{family}, {given}"

        def add_initial(random: Random, name: str) -> str:
            return name.replace(" ", f" {random.choice('ABCDEJKLMRT')}. ", 1)

        def reformat(random: Random, name: str) -> str:
            name = self._shorten_given_name(random, name) if random.random() < 0.6 else name
            return invert(random, add_initial(random, name) if random.random() < 0.5 else name)

        def change_family_name(random: Random, name: str) -> str:
            given, _, family = name.rpartition(" ")
            return random.choice([f"{given} {draw_family()}", f"{draw_family()}, {given} {family[0]}."])

        rewrites = [invert, self._shorten_given_name, edits.change_form, edits.add_evident_typo, edits.add_evident_typo]
        weakenings = [
            add_initial,
            reformat,
            reformat,
            lambda _, name: re.sub(r"^(\w)\w+ ", r"\1. ", name),
            lambda _, name: f"Mr {name}",
        ]
        changes = [self._change_given_name] * 3 + [change_family_name]
        return Attribute(column_names, "name", lambda: f"{draw_given()} {draw_family()}", rewrites, changes, weakenings)

    def make_organization(self, role: Role = "name") -> Attribute:
        random = self.random
        column_names = ["company", "name", "supplier", "organization", "payee"]
        if self.is_chinese:

            def draw_chinese() -> str:
                ending = (
                    random.choice(CHINESE_TRADES) + "有限公司"
                    if random.random() < 0.8
                    else random.choice(CHINESE_INSTITUTIONS)
                )
                return random.choice(CHINESE_PLACES) + self.draw_proper_name() + ending

            def shorten(random: Random, name: str) -> str:
                short = re.sub(f"^(?:{'|'.join(CHINESE_PLACES)})|有限公司$", "", name)
                return random.choice([short, short[:4], short[:2]]) if name.endswith("有限公司") else name

            def change_character(random: Random, name: str) -> str:
                index = random.randrange(2, max(len(name) - 4, 3))
                return name[:index] + random.choice(self.vocabulary.chinese_characters) + name[index + 1 :]

            rewrites = [
                shorten,
                lambda _, name: name.replace("有限公司", random.choice(["有限责任公司", "股份有限公司", ""])),
            ]
            changes = [
                change_character,
                lambda _, name: random.choice(CHINESE_PLACES) + name[2:],
                lambda _, name: f"{name}{random.choice(CHINESE_PLACES)}分公司",
            ]
            return Attribute(column_names, role, draw_chinese, rewrites, changes, accepts_qualifier=True)
        draw_trade = self.make_pool(lambda: self.draw_word().title(), 200)
        legal_rate = random.choice([0, 0.3, 0.7, 1])

        def draw() -> str:
            words = [self.draw_proper_name() for _ in range(random.choice([1, 1, 2]))]
            words += [draw_trade() for _ in range(random.choice([0, 1, 1, 2, 3]))]
            return " ".join(words + [random.choice(list(_LEGAL_FORMS))] * (random.random() < legal_rate))

        def change_legal_form(random: Random, name: str) -> str:
            stem, _, last = name.rpartition(" ")
            if last in _LEGAL_FORMS:
                return random.choice([stem, f"{stem} {_LEGAL_FORMS[last]}"])
            return f"{name} {random.choice(list(_LEGAL_FORMS))}"

        def abbreviate(random: Random, name: str) -> str:
            return edits.abbreviate_word(random, edits.abbreviate_word(random, name) if random.random() < 0.4 else name)

        rewrites = [
            change_legal_form,
            change_legal_form,
            edits.change_form,
            edits.add_evident_typo,
            edits.pluralize_word,
            abbreviate,
        ]
        return Attribute(column_names, role, draw, rewrites, weakenings=[edits.make_acronym], accepts_qualifier=True)

    def make_phrase(
        self, column_names: Sequence[str], min_words: int, max_words: int, role: Role = "name"
    ) -> Attribute:
        """A title, a product or a description."""
        draw_first = self.make_pool(self.draw_proper_name, self.entity_count * self.random.choice([0.1, 1, 10]) + 5)
        number_rate = self.random.choice([0, 0, 0.3, 0.8])

        def draw() -> str:
            text = draw_first() + ("" if self.is_chinese else " ") + self.draw_phrase(min_words - 1, max_words - 1)
            if self.random.random() < number_rate:
                text = edits.insert_word(
                    text, edits.draw_qualifiers(self.random, self.is_chinese)[0], self.random.random()
                )
            return text.strip()

        def change_word(random: Random, text: str) -> str:
            if " " not in text and len(text) < 10:
                return edits.make_similar_short_name(random, text)
            return replace_match(random, text, r"\b[A-Za-z]{4,7}\b", edits.make_similar_word)

        rewrites = [edits.change_form, edits.add_evident_typo, edits.add_evident_typo, edits.pluralize_word]
        return Attribute(column_names, role, draw, rewrites, [edits.change_number, change_word], accepts_qualifier=True)

    def make_short_name(self, column_names: Sequence[str]) -> Attribute:
        """One word, as a country or a town is. A word that is an edit or two away is another name."""
        rewrites = [lambda _, text: text.upper(), edits.add_evident_typo]
        return Attribute(column_names, "name", self.draw_proper_name, rewrites, [edits.make_similar_short_name])

    def make_address(self, role: Role, column_names: Sequence[str] = ("address", "street")) -> Attribute:
        random = self.random
        draw_street = self.make_pool(self.draw_proper_name, random.choice([300, 20_000]))
        draw_town = self.make_pool(self.draw_proper_name, 100)
        unit_rate = random.choice([0, 0.2, 0.6])
        has_town = random.random() < 0.4

        def draw() -> str:
            house = random.randint(1, random.choice([30, 300]))
            has_unit = random.random() < unit_rate
            if self.is_chinese:
                return (
                    f"{draw_town() + '区' if has_town else ''}{draw_street()}路{house}号"
                    + f"{random.randint(101, 999)}室" * has_unit
                )
            unit = f"{random.choice(['Flat', 'Apartment', 'Suite', 'Unit'])} {random.choice([*'ABCD', *range(1, 30)])}"
            street = f"{house} {draw_street()} {random.choice(list(_STREET_TYPES))}"
            return ", ".join(random.sample([street, unit], 2) if has_unit else [street]) + f", {draw_town()}" * has_town

        def abbreviate(random: Random, text: str) -> str:
            text = re.sub("|".join(_STREET_TYPES), lambda match: _STREET_TYPES[match[0]], text)
            return re.sub(r"(?:Suite|Apartment|Unit) (?=\d)", random.choice(["#", "Apt ", "Ste "]), text)

        def change_letter(random: Random, text: str) -> str:
            return replace_match(random, text, r"\b[A-D]\b", lambda *_: random.choice("EFGH"))

        def change_street(random: Random, text: str) -> str:
            return replace_match(random, text, r"(?<=\d )[A-Z][a-z]+", lambda *_: draw_street())

        rewrites = [abbreviate, abbreviate, edits.change_form, edits.add_evident_typo]
        weakenings = [lambda _, text: re.sub(f" (?:{'|'.join(_STREET_TYPES)})|, [A-Za-z]+$", "", text, count=1)]
        changes = [edits.change_number, change_letter, change_street]
        return Attribute(column_names, role, draw, rewrites, changes, weakenings, is_identifying=True, is_shared=True)

    def make_category(self, column_names: Sequence[str], role: Role, size: float, is_shared: bool = False) -> Attribute:
        stem = self.draw_proper_name()
        draws = [self.draw_proper_name, self.draw_proper_name, lambda: self.draw_phrase(1, 2)]
        if role == "fixed":  # Categories can resemble each other, as months and sizes do.
            draws += [
                lambda: edits.make_similar_short_name(self.random, stem),
                lambda: edits.draw_qualifiers(self.random, self.is_chinese)[0],
            ]
        draw = self.make_pool(self.random.choice(draws), size)
        return Attribute(
            column_names,
            role,
            draw,
            [lambda _, text: text.upper(), edits.add_typo if size > 20 else edits.add_evident_typo],
            is_shared=is_shared,
        )

    def make_postcode(self, role: Role) -> Attribute:
        draw = self.make_pool(lambda: self.draw_digits(5), self.random.choice([100, 5000]))
        return Attribute(["postcode", "zip"], role, draw, is_shared=True)

    def make_phone(self, role: Role = "contact") -> Attribute:
        layout = self.random.choice([r"\1\2\3", r"\1-\2-\3", r"(\1) \2-\3", r"0\1 \2\3"])

        def draw() -> str:
            return re.sub(r"(\d{3})(\d{3})(\d{4})", layout, self.draw_digits(10))

        rewrites = [lambda _, text: f"+{self.random.choice([1, 44, 86])} {text.lstrip('0')}"]
        is_shared = self.random.random() < 0.6
        return Attribute(
            ["phone", "tel", "mobile"],
            role,
            draw,
            rewrites,
            [edits.change_number],
            is_identifying=True,
            is_shared=is_shared,
        )

    def make_email(self, role: Role = "contact") -> Attribute:
        domains = [f"{make_pseudoword(self.random).lower()}.com" for _ in range(self.random.choice([1, 1, 5, 50]))]

        def draw() -> str:
            local = ".".join(make_pseudoword(self.random).lower() for _ in range(self.random.choice([1, 2, 2])))
            return f"{local}{self.random.choice(['', self.random.randint(1, 99)])}@{self.random.choice(domains)}"

        rewrites = [lambda _, text: text.upper()]
        return Attribute(["email", "E-mail"], role, draw, rewrites, [edits.add_typo], is_identifying=True)

    def make_url(self, role: Role) -> Attribute:
        host = self.random.choice([None, "doi.org/10.1234", f"{make_pseudoword(self.random).lower()}.org"])

        def draw() -> str:
            word = make_pseudoword(self.random).lower()
            return f"https://{host}/{word[:4]}.{self.draw_digits(4)}" if host else f"www.{word}.com"

        return Attribute(
            ["url", "website"], role, draw, [lambda _, text: text + "/"], [edits.change_number], is_identifying=True
        )

    def make_date(self, column_names: Sequence[str], role: Role, day_count: int, has_time: bool = False) -> Attribute:
        last = datetime.datetime(self.random.randint(2005, 2026), 6, 1)
        max_day = self.random.choice([1, 12, 12, 31, 31, 31]) if day_count > 300 else 31
        layout = "%Y-%m-%d %H:%M:%S" if has_time else "%Y-%m-%d"

        def draw() -> str:
            moment = last - datetime.timedelta(self.random.random() * day_count)
            return moment.replace(day=(moment.day - 1) % max_day + 1).strftime(layout)

        def shift(random: Random, text: str) -> str:
            moment = datetime.datetime.strptime(text, layout)
            return (moment + datetime.timedelta(random.choice([7, 14, 28, 31, 30, 365, 3650]))).strftime(layout)

        def exchange_day_and_month(random: Random, text: str) -> str:
            return re.sub(r"-(\d\d)-(0\d|1[012])$", r"-\2-\1", text)

        is_birth_date = day_count > 10_000
        weakenings = [exchange_day_and_month, exchange_day_and_month, lambda _, text: text[:4]] if is_birth_date else []
        return Attribute(column_names, role, draw, (), [shift], weakenings, is_identifying=is_birth_date)

    def make_amount(self, column_names: Sequence[str], role: Role) -> Attribute:
        scale = self.random.choice([10, 100, 5000])
        decimals = self.random.choice([0, 2, 2])
        symbol = self.random.choice(["", "", "$"])

        def draw() -> str:
            return f"{symbol}{1 + self.random.lognormvariate(0, 1) * scale:.{decimals}f}"

        def change_unit(random: Random, text: str) -> str:
            return (
                random.choice([text.replace("$", random.choice("€£¥")), text[1:] + random.choice("%'")])
                if symbol
                else f"-{text}"
            )

        pooled = self.make_pool(draw, self.random.choice([5, 40])) if self.random.random() < 0.35 else draw
        rewrites = [lambda _, text: text.lstrip("$") if symbol else f"${text}"]
        return Attribute(column_names, role, pooled, rewrites, [edits.change_number, change_unit, change_unit])

    def make_code(self, column_names: Sequence[str], role: Role) -> Attribute:
        prefix = self.random.choice(["", "", make_pseudoword(self.random)[:3].upper() + self.random.choice(["", "-"])])
        digit_count = self.random.randint(4, 9)
        rewrites = [lambda _, text: f"{text[:-3]}-{text[-3:]}" if digit_count > 6 else text]
        changes = [edits.change_number]
        return Attribute(
            column_names, role, lambda: prefix + self.draw_digits(digit_count), rewrites, changes, is_identifying=True
        )

    def make_coordinates(self) -> list[Attribute]:
        spread = self.random.choice([0.1, 2, 30])

        def make_axis(name: str, center: float) -> Attribute:
            def jitter(random: Random, text: str) -> str:
                return f"{float(text) + random.gauss(0, 0.0002):.5f}"

            return Attribute(
                [name],
                "fixed",
                lambda: f"{center + self.random.uniform(-spread, spread):.5f}",
                [jitter],
                is_shared=True,
            )

        return [
            make_axis("latitude", self.random.uniform(-50, 55)),
            make_axis("longitude", self.random.uniform(-140, 140)),
        ]
