"""Tables made from real ones: samples of the labelled sets, and distinct rows with injected duplicates.

Each source of duplicates has its own rate of each kind of noise in each column. A rate near 1 is the source's format.
"""

import datetime
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from training.generators import edits
from training.tables import LabelledTable, Row

NOISE_KINDS = "typo", "delete", "insert", "abbreviate", "reorder", "respell", "shift", "replace", "blank"
_RESPELLINGS = ["a e", "e i", "o u", "y i", "c k", "ph f", "w v", "th t", "j y", "z s", "ll l", "ie i", "ch sh", "ee i"]


def _shift_value(random: Random, text: str) -> str:
    if re.fullmatch(r"(19|20)\d\d-(0[1-9]|1[012])-(0[1-9]|1\d|2[0-8])", text):
        return str(datetime.date.fromisoformat(text) + datetime.timedelta(int(random.expovariate(0.4))))
    if re.fullmatch(r"-?\d+\.\d+", text):
        return f"{float(text) * random.gauss(1, random.choice([0.0002, 0.005, 0.05])):.{random.randint(1, 4)}f}"
    return text


def corrupt_value(random: Random, text: str, kind: str, column: Sequence[str], row: Sequence[str]) -> str:
    is_unspaced = not text.isascii() and " " not in text and max(text) > "\u3000"
    words = list(text) if is_unspaced else text.split()
    separator = "" if is_unspaced else " "
    if kind == "blank" or not words:
        return ""
    index = random.randrange(len(words))
    if kind == "replace":
        return random.choice(column)
    if kind == "shift":
        return _shift_value(random, text)
    if kind == "typo":
        return edits.add_typo(random, text)
    if kind == "delete" and len(words) > 1:
        return separator.join(
            words[: max(index, len(words) // 2)] if random.random() < 0.5 else words[:index] + words[index + 1 :]
        )
    if kind == "insert" and not text[0].isdigit():
        donor = random.choice([*column[:3], random.choice(column), random.choice(row), random.choice(row)])
        extra = donor[-random.randint(1, 4) :] if is_unspaced else " ".join(donor.split()[-random.randint(1, 3) :])
        return separator.join([text, extra] if random.random() < 0.7 else [extra, text])
    if kind == "abbreviate" and is_unspaced and len(words) > 3:
        return "".join(
            random.choice([text[start], text[start], text[start : start + 2][-1]]) for start in range(0, len(text), 2)
        )
    if kind == "abbreviate" and len(words) > 1:
        is_shortened = [
            word.isalpha() and (position == index or random.random() < 0.4) for position, word in enumerate(words)
        ]
        return " ".join(
            word[: random.choice([1, 3, 4, 5])] if flag else word for word, flag in zip(words, is_shortened)
        )
    if kind == "reorder":
        return separator.join([*words[index:], *words[:index]])
    if kind == "respell":  # as another language or a transliteration does
        for pair in random.sample(_RESPELLINGS, 5):
            text = text.lower().replace(*pair.split())
    return text


def add_noise(random: Random, table: LabelledTable, sources: Sequence[int], level: float) -> LabelledTable:
    columns = [table.get_column(index) for index in range(len(table.column_names))]
    distinct_counts = [len(set(column)) for column in columns]
    is_identifiable = len(columns) > 2 and sum(count > 0.3 * len(sources) for count in distinct_counts) > 1
    rows = [list(row.values) for row in table.rows]
    for source in sorted(set(sources)):
        members = [row for row, own in zip(rows, sources) if own == source]
        for index, column in enumerate(columns):
            is_replaceable = is_identifiable and distinct_counts[index] < max(distinct_counts)
            scales = {"replace": is_replaceable / 3, "blank": (len(columns) > 2) * 0.7, "typo": 0.6, "respell": 0.4}
            for kind in NOISE_KINDS:
                is_format = random.random() < level * (0.5 if kind == "shift" else 0.12)
                rate = (random.uniform(0.5, 1) if is_format else level * random.betavariate(0.4, 3)) * scales.get(
                    kind, 1
                )
                for row in random.sample(members, random.binomialvariate(len(members), rate)):
                    row[index] = corrupt_value(random, row[index], kind, column, row)
    return table.with_rows(
        [Row(tuple(values), row.entity, row.table_index, row.weight) for values, row in zip(rows, table.rows)]
    )


def inject_duplicates(random: Random, table: LabelledTable) -> LabelledTable:
    fraction = math.exp(random.uniform(math.log(0.03), 0)) if random.random() < 0.4 else random.uniform(0.3, 1)
    repeat_rate = random.choice([0, 0, 0.3, 0.6])
    source_count = random.randint(2, 3)
    rows = []
    sources = []
    for row in table.rows:
        source = random.randrange(source_count)
        is_repeated = True
        rate = fraction
        while is_repeated:
            rows.append(row)
            sources.append(source := (source + 1) % source_count)
            is_repeated = random.random() < rate
            rate = repeat_rate
    return add_noise(random, table.with_rows(rows), sources, random.uniform(0.05, 1))


def sample_entities(random: Random, table: LabelledTable, row_count: int) -> LabelledTable:
    """Sample whole entities, at random or adjacent in sort order, which keeps their look-alikes."""
    rows = (
        sorted(table.rows, key=lambda row: row.values[0][:12].lower())
        if random.random() < 0.6
        else random.sample(table.rows, len(table.rows))
    )
    start = random.randrange(len(rows))
    sizes = Counter(row.entity for row in rows)
    max_size = random.choice([3, 10, row_count // 4 + 2])
    remaining: dict[int, int] = {}
    total = 0
    for row in rows[start:] + rows[:start]:
        if total < row_count and row.entity not in remaining:
            remaining[row.entity] = min(sizes[row.entity], max_size)
            total += remaining[row.entity]
    sampled = []
    for row in table.rows:
        if remaining.get(row.entity):
            remaining[row.entity] -= 1
            sampled.append(row)
    return table.with_rows(sampled)


def remove_duplicates(random: Random, table: LabelledTable, keep_rate: float) -> LabelledTable:
    """Reduce all but a fraction `keep_rate` of the entities to one row."""
    is_kept: dict[int, bool] = {}
    rows = []
    for row in random.sample(table.rows, len(table.rows)):
        if is_kept.get(row.entity, True):
            rows.append(row)
        is_kept.setdefault(row.entity, random.random() < keep_rate)
    return table.with_rows(rows)


def select_one_source(random: Random, table: LabelledTable) -> LabelledTable:
    """Return distinct entities, from one side of a linkage set."""
    rows = table.list_rows(random.randrange(2)) if table.is_linkage else table.rows
    return remove_duplicates(random, table.with_rows(rows), 0).stack_tables()


def drop_columns(random: Random, table: LabelledTable) -> LabelledTable:
    return table.select_columns(
        [index for index in range(len(table.column_names)) if index == 0 or random.random() < 0.6]
    )


def vary_labelled_table(random: Random, table: LabelledTable, row_count: int) -> LabelledTable:
    """Sample a labelled set, and vary its rate of duplicates, columns, noise and job."""
    table = sample_entities(random, table, row_count)
    if random.random() < 0.33:
        table = remove_duplicates(random, table, random.choice([0, 0, 0.03, 0.1, 0.3, 0.6]))
    if len(table.column_names) > 2 and random.random() < 0.4:
        table = drop_columns(random, table)
    if row_count < 3000 and random.random() < 0.3:
        sources = [row.table_index if table.is_linkage else random.randrange(2) for row in table.rows]
        table = add_noise(random, table, sources, random.uniform(0, 0.6))
    choice = random.random()
    if not table.is_linkage:
        return table.split_tables(random) if choice < 0.25 else table
    if choice < 0.2:
        return table.stack_tables()
    return (
        table.with_rows([replace(row, table_index=1 - row.table_index) for row in table.rows])
        if choice < 0.35
        else table
    )


def make_variants(random: Random, table: LabelledTable) -> LabelledTable:
    """Return a list of look-alikes: each name with several qualifiers, in one column or in two parallel ones."""
    words = [word for row in random.choices(table.rows, k=60) for word in row.values[0].split()] or ["x"]
    qualifiers = [*random.choices(words, k=random.randint(2, 40)), *edits.draw_qualifiers(random, False)]
    parallel_count = random.choice([1, 1, 2])
    mean_count = random.uniform(1.3, 4)
    rows = []
    for row in table.rows[: int(len(table.rows) / mean_count) + 1]:
        position = random.choice([0, 1, 1, 1, random.random()])
        chosen = [
            "" if random.random() < 0.25 else random.choice(qualifiers)
            for _ in range(1 + int(random.expovariate(1 / mean_count)))
        ]
        for qualifier in dict.fromkeys(chosen):
            values = [edits.insert_word(value, qualifier, position) for value in row.values[:parallel_count]]
            rows.append(Row((*values, *row.values[parallel_count:]), len(rows)))
    return table.with_rows(rows)
