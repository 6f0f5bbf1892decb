"""Tables of generated entities, with duplicates, and with look-alikes that are other entities."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from training.generators import edits
from training.generators.attributes import Attribute, Attributes
from training.generators.events import generate_transfers
from training.generators.schemas import ENTITY_SCHEMAS, make_event_details, make_metadata, make_person
from training.generators.vocabulary import make_pseudoword
from training.tables import LabelledTable, Row

Values = list[str]
EMPHASIS = 5.0  # the loss weight of rows that show one kind of difference in isolation


class EntityGenerator:
    """Generates rows for one list of attributes."""

    def __init__(self, random: Random, attributes: Sequence[Attribute], factory: Attributes) -> None:
        self.random = random
        self.attributes = attributes
        self.factory = factory
        self.column_names = [random.choice(attribute.column_names) for attribute in attributes]
        self.is_person = attributes[0].role == "name" and not attributes[0].accepts_qualifier and len(attributes) > 1
        self.exclusive_indices = [index for index, attribute in enumerate(attributes) if attribute.is_exclusive]
        self.entity_ids = itertools.count(random.getrandbits(40))
        sparsity = random.choice([0, 0, 0.3, 0.6])
        self.missing_rates = [0 if own.role == "name" else sparsity * random.random() ** 2 for own in attributes]
        self.typo_rates = [random.choice([0.02, 0.1, 0.3]) for _ in attributes]
        self.change_rate = random.choice([0, 0.05, 0.2])

    def list_indices(self, *roles: str) -> list[int]:
        return [index for index, attribute in enumerate(self.attributes) if attribute.role in roles]

    def draw_entity(self) -> Values:
        filled_index = self.random.choice(self.exclusive_indices or [None])
        return [
            "" if own.is_exclusive and index != filled_index else own.draw()
            for index, own in enumerate(self.attributes)
        ]

    def make_row(self, values: Values, entity: int | None = None, weight: float = 1) -> Row:
        """Return a record of the entity, with fresh metadata."""
        values = [own.draw() if own.role == "metadata" else value for own, value in zip(self.attributes, values)]
        return Row(tuple(values), next(self.entity_ids) if entity is None else entity, 0, weight)

    def drop_values(self, values: Values) -> Values:
        return ["" if self.random.random() < rate else value for value, rate in zip(values, self.missing_rates)]

    def count_confirmations(self, first: Values, second: Values) -> int:
        """Count the identifying attributes besides the name that two rows share."""
        return sum(
            own.is_identifying and own.role != "name" and a == b != ""
            for own, a, b in zip(self.attributes, first, second)
        )

    def retype(self, values: Values) -> Values:
        """Return a duplicate with this table's rates of typos, rewritten values and changed contact details."""
        random = self.random
        copy = list(values)
        has_moved = random.random() < self.change_rate / 2 and self.count_confirmations(values, values) > 1
        for index, attribute in enumerate(self.attributes):
            if not values[index]:
                continue
            if attribute.role == "contact" and (
                has_moved if attribute.is_shared else random.random() < self.change_rate
            ):
                copy[index] = attribute.draw()
            elif attribute.rewrites and random.random() < 0.25:
                copy[index] = random.choice(attribute.rewrites)(random, copy[index])
            elif attribute.weakenings and len(values) > 2 and random.random() < 0.07:
                copy[index] = random.choice(attribute.weakenings)(random, copy[index])
            elif random.random() < self.typo_rates[index]:
                # Where a digit can be all that tells two things apart, only people's records have mistyped ones.
                is_exact = any(map(str.isdigit, copy[index])) or "@" in copy[index] or not copy[index].isascii()
                if len(values) == 1 and " " not in copy[index]:
                    copy[index] = copy[index] if is_exact else edits.add_evident_typo(random, copy[index])
                elif (
                    not is_exact
                    or attribute.role == "contact"
                    or (self.is_person and len(values) > 3 and random.random() < 0.4)
                ):
                    copy[index] = edits.add_typo(random, copy[index])
        return (
            copy
            if self.count_confirmations(values, copy) or self.count_confirmations(values, values) < 1 or not has_moved
            else values
        )

    def make_duplicate(self, values: Values) -> Values:
        """Return a duplicate that differs in one way."""
        random = self.random
        copy = list(values)
        index = 0 if random.random() < 0.4 else random.randrange(len(values))
        attribute = self.attributes[index]
        confirmation_count = self.count_confirmations(values, values) - attribute.is_identifying
        emails = [index for index, value in enumerate(values) if "@" in value]
        if not values[index]:
            return copy
        personal = [own.is_identifying and not own.is_shared for own in self.attributes]
        if self.is_person and any(personal) and random.random() < 0.15:  # The person has moved.
            for contact in self.list_indices("contact"):
                copy[contact] = self.attributes[contact].draw() if self.attributes[contact].is_shared else copy[contact]
        elif len(emails) == 2 and random.random() < 0.5:
            copy[emails[0]], copy[emails[1]] = values[emails[1]], values[emails[0]]
        elif attribute.weakenings and len(values) > 1 and random.random() < 0.5:
            copy[index] = random.choice(attribute.weakenings)(random, values[index])
            copy[0] = (
                random.choice(self.attributes[0].rewrites)(random, copy[0])
                if index and random.random() < 0.3
                else copy[0]
            )
        elif attribute.role != "name" and len(values) > 2 and not self.exclusive_indices and random.random() < 0.4:
            copy[index] = ""
        elif attribute.role == "contact" and confirmation_count > 0 and random.random() < 0.4:
            copy[index] = attribute.draw()
        elif attribute.rewrites:
            copy[index] = random.choice(attribute.rewrites)(random, values[index])
        return copy

    def _qualify(self, values: Values, index: int) -> Iterator[tuple[Values, float]]:
        random = self.random
        text = values[index]
        choice = random.random()
        if choice < 0.07:
            texts = list(edits.exchange_parts(random, text))
        else:
            position = random.choice([0, 1, 1, random.random()])
            qualifiers = edits.draw_qualifiers(random, not text.isascii())[: random.choice([2, 2, 3, 5])]
            if choice < 0.5:
                # A longer name with one more word at its end is sometimes the same thing.
                is_ambiguous = (
                    position == 1 and text.count(" ") >= 2 and qualifiers[0].isalpha() and len(qualifiers[0]) > 4
                )
                yield values, 0.3 * is_ambiguous
                qualifiers = qualifiers[:1]
            texts = [edits.insert_word(text, qualifier, position) for qualifier in qualifiers]
        is_parallel = len(values) > 1 and self.attributes[1].accepts_qualifier and index == 0 and random.random() < 0.7
        for qualified in texts:
            variant = [*values[:index], qualified, *values[index + 1 :]]
            if is_parallel:
                added = " ".join(word for word in qualified.split() if word not in text.split())
                variant[1] = f"{values[1]} {random.choice([added, added + 'en', self.factory.draw_word()])}"
            yield variant, 0

    def list_look_alikes(self, values: Values) -> Iterator[tuple[Values, float]]:
        """Yield two or more rows that differ in one way, each with the probability that it is the next one's entity."""
        random = self.random
        index = random.choice([0, *(index for index in self.list_indices("name", "fixed") if values[index])])
        attribute = self.attributes[index]
        other = list(values)
        choice = random.random()
        if self.exclusive_indices and random.random() < 0.5:
            first, second = self.exclusive_indices
            other[first], other[second] = values[second], values[first]
            yield from [(values, 0), (other, 0)]
            return
        if attribute.accepts_qualifier and choice < (0.75 if attribute.changes else 0.95):
            yield from self._qualify(values, index)
            return
        if self.is_person and attribute.role == "name" and choice < 0.2 and values[index].isascii():
            template = random.choice([("{} Jr.", "{} Sr."), ("Mr {}", "Mrs {}"), ("{} II", "{} III"), None])
            texts = (
                [part.format(values[index]) for part in template]
                if template
                else edits.change_diacritic(random, values[index])
            )
            values = [*values[:index], texts[0], *values[index + 1 :]]
            other[index] = texts[1]
        elif self.is_person and choice < 0.4:  # a namesake
            other = [value if own.role == "name" else own.draw() for own, value in zip(self.attributes, values)]
        else:
            is_near = attribute.changes and (attribute.role == "name" or random.random() < 0.5)
            is_near = is_near and not (self.is_person and attribute.role == "fixed")
            other[index] = random.choice(attribute.changes)(random, values[index]) if is_near else attribute.draw()
            if random.random() < 0.4:  # a neighbor, with details of its own
                for detail in self.list_indices("fixed", "contact"):
                    other[detail] = (
                        other[detail] if self.attributes[detail].is_shared else self.attributes[detail].draw()
                    )
        if other != values:
            yield values, 0
            yield other, 0

    def make_example(self, weight: float) -> list[Row]:
        """Return a few rows that show one kind of difference: duplicates, look-alikes, or both."""
        random = self.random
        values = self.draw_entity()
        if random.random() < 0.45:
            if len(values) > 2 and not self.exclusive_indices and random.random() < 0.1:  # Each lacks another value.
                entity = next(self.entity_ids)
                blanked = random.sample(range(1, len(values)), 2)
                return [self.make_row([*values[:index], "", *values[index + 1 :]], entity, weight) for index in blanked]
            first = self.make_row(self.make_duplicate(values) if random.random() < 0.15 else values, weight=weight)
            count = random.choice([1, 1, 1, 2])
            return [first, *(self.make_row(self.make_duplicate(values), first.entity, weight) for _ in range(count))]
        if random.random() < 0.05 and len(values) > 1:
            # Rows with neither a name nor another identifying value cannot be told to be one entity.
            anonymous = [
                "" if own.role == "name" or own.is_identifying else value for own, value in zip(self.attributes, values)
            ]
            return [self.make_row(own, weight=weight) for own in (anonymous, anonymous, values)]
        rows: list[Row] = []
        entity = None
        for variant, same_probability in self.list_look_alikes(values):
            rows.append(self.make_row(variant, entity, weight))
            entity = rows[-1].entity if random.random() < same_probability else None
        if rows and random.random() < 0.25:
            rows.append(self.make_row(self.make_duplicate(list(rows[-1].values)), rows[-1].entity, weight))
        return rows

    def make_household(self, values: Values) -> Values:
        """Return another entity with the shared attributes of `values`, such as the family name and address."""
        member = [value if own.is_shared else own.draw() for own, value in zip(self.attributes, values)]
        if " " in values[0] and " " in member[0]:
            shared_index = -1 if self.is_person else 0
            words = member[0].split()
            words[shared_index] = values[0].split()[shared_index]
            member[0] = " ".join(words)
        for index in self.list_indices("fixed") if self.is_person and self.random.random() < 0.05 else ():
            member[index] = member[index] if "ssn" in self.attributes[index].column_names else values[index]  # twins
        return member

    def make_population(
        self, count: int, duplicate_rate: float, look_alike_rate: float, household_rate: float
    ) -> list[Row]:
        random = self.random
        rows: list[Row] = []
        repeat_rate = random.choice([0, 0.2, 0.5])
        values = self.draw_entity()
        while len(rows) < count:
            values = self.make_household(values) if random.random() < household_rate else self.draw_entity()
            if random.random() < look_alike_rate:
                rows += [self.make_row(variant) for variant, _ in self.list_look_alikes(values)]
                continue
            rows.append(self.make_row(self.drop_values(values)))
            is_repeated = random.random() < duplicate_rate
            while is_repeated:
                rows.append(self.make_row(self.drop_values(self.retype(values)), rows[-1].entity))
                is_repeated = random.random() < repeat_rate
        return rows


def make_generator(random: Random, row_count: int, has_events: bool = False) -> EntityGenerator:
    factory = Attributes(random, row_count)
    attributes = random.choice(ENTITY_SCHEMAS)(factory)
    if has_events:
        attributes = attributes[: random.choice([1, 2, 2, 3, 6])] + make_event_details(factory)
        if random.random() < 0.25:
            attributes.append(factory.make_code(["order_id"], "metadata"))
        generator = EntityGenerator(random, attributes, factory)
        generator.is_person = False  # Any difference in the details makes another event.
        return generator
    if random.random() < (0.36 if len(attributes) > 1 else 0.05):
        attributes += make_metadata(factory, any("price" in attribute.column_names for attribute in attributes))
    return EntityGenerator(random, attributes, factory)


def _make_examples(generator: EntityGenerator, count: int, weight: float) -> list[Row]:
    return [row for _ in range(count) for row in generator.make_example(weight)]


def generate_tiny_table(random: Random, row_count: int) -> LabelledTable:
    """A few rows, from which nothing can be learned about the table."""
    generator = make_generator(random, 10, random.random() < 0.2)
    rows = _make_examples(generator, random.choice([1, 1, 2, 3, 5]), EMPHASIS / 2)
    rows += [generator.make_row(generator.draw_entity()) for _ in range(random.choice([0, 0, 1, 3, 10]))]
    return LabelledTable(generator.column_names, rows)


def generate_entity_table(random: Random, row_count: int) -> LabelledTable:
    """A list of people, firms, products or names, with any rate of duplicates from none to most."""
    generator = make_generator(random, row_count)
    duplicate_rate = random.choice([0, 0.03, 0.1, 0.2, 0.3, 0.5, 0.9])
    household_rate = random.choice([0, 0.2, 0.5]) * (len(generator.attributes) > 1)
    rows = generator.make_population(row_count, duplicate_rate, random.choice([0, 0, 0.03, 0.3]), household_rate)
    if row_count < 1000 and random.random() < 0.6:
        rows += _make_examples(generator, random.randint(1, 3 + row_count // 40), EMPHASIS)
    return LabelledTable(generator.column_names, rows)


def generate_list_with_rare_spellings(random: Random, row_count: int) -> LabelledTable:
    """Distinct names with one of a few categories, and a few copies in which the category is mistyped."""
    factory = Attributes(random, row_count)
    name = random.choice([factory.make_organization(), factory.make_full_name(), factory.make_phrase(["name"], 2, 3)])
    categories = [make_pseudoword(random) + random.choice(["", "land"]) for _ in range(random.choice([1, 1, 2, 5]))]
    rows = [Row((name.draw(), random.choice(categories)), entity) for entity in range(row_count)]
    for index in range(random.randint(1, 4)):
        row = rows[index] = replace(rows[index], weight=EMPHASIS)
        rows.append(replace(row, values=(row.values[0], edits.add_typo(random, row.values[1]))))
    return LabelledTable([name.column_names[0], "category"], rows)


def generate_customer_list(random: Random, row_count: int) -> LabelledTable:
    """People in households, who move and change their contact details, often with the columns of their accounts."""
    factory = Attributes(random, row_count)
    attributes = max((make_person(factory) for _ in range(4)), key=len)
    generator = EntityGenerator(random, attributes + make_metadata(factory, False) * (random.random() < 0.45), factory)
    generator.change_rate = random.choice([0.1, 0.2, 0.3])
    rows = generator.make_population(row_count, random.choice([0.05, 0.15, 0.3]), 0, random.choice([0.2, 0.4, 0.6]))
    return LabelledTable(generator.column_names, rows)


def generate_register(random: Random, row_count: int) -> LabelledTable:
    """So many people that namesakes are common."""
    factory = Attributes(random, row_count)
    attributes = max((make_person(factory) for _ in range(3)), key=len)
    generator = EntityGenerator(random, attributes, factory)
    rows = generator.make_population(row_count, random.choice([0, 0.05, 0.2, 0.3]), 0, random.choice([0.2, 0.4]))
    return LabelledTable(generator.column_names, rows, is_large=True)


def generate_mixed_table(random: Random, row_count: int) -> LabelledTable:
    """A few rows among many of another kind, so that a column's type and statistics say little about them."""
    generator = make_generator(random, 10, random.random() < 0.3)
    factory = Attributes(random, row_count)
    has_transfers = random.random() < 0.05
    if has_transfers:
        details = factory.make_date(["date"], "fixed", 9000), factory.make_amount(["amount"], "fixed")
        generator = EntityGenerator(random, [factory.make_organization(), *details], factory)
    make_name = random.choice([factory.make_full_name, factory.make_full_name, factory.make_organization])
    attributes = [
        own if random.random() < (0.8 if own.is_identifying or has_transfers else 0.35) else make_name()
        for own in generator.attributes
    ]
    filler = EntityGenerator(random, attributes, factory)
    rows = []
    filled_index = (
        random.choice([0, 0, len(attributes) - 1, random.randrange(len(attributes))])
        if random.random() < 0.25
        else None
    )
    duplicate_rate = random.choice([0, 0.2, 0.5, 0.5, 0.9])
    for _ in range(min(row_count, 220)):
        values = [value if filled_index in (None, index) else "" for index, value in enumerate(filler.draw_entity())]
        rows.append(Row(tuple(values), next(filler.entity_ids), 0, 0.3))
        if random.random() < duplicate_rate:
            chosen = random.randrange(len(values))
            copy = [
                edits.add_typo(random, value) if index == chosen or random.random() < 0.2 else value
                for index, value in enumerate(values)
            ]
            # These typos ignore the conventions of the examples, so they shape the table's statistics alone.
            rows.append(Row(tuple(copy), rows[-1].entity, 0, 0.03))
    table = LabelledTable(generator.column_names, rows)
    if has_transfers:
        transfers = [replace(row, weight=EMPHASIS) for row in generate_transfers(random, 10).rows]
        return table.with_rows([*table.split_tables(random).rows, *transfers])
    return table.with_rows(rows + _make_examples(generator, random.randint(4, 14), EMPHASIS))
