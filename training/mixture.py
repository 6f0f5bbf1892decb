"""The mixture of tables that the model is trained on."""

import math
from collections.abc import Callable
from dataclasses import replace
from random import Random

from howalike.records.schema.type_inference import METADATA_HINTS, infer_hint
from training import datasets
from training.generators import entities, events, sources
from training.tables import LabelledTable

Generator = Callable[[Random, int], LabelledTable]
MAX_COLUMNS = 14


def draw_labelled_table(random: Random) -> LabelledTable:
    """Draw a labelled set. A family of several sets is drawn less often than they would be separately."""
    data_sets = datasets.list_data_sets()
    sizes = [sum(other.family == own.family for other in data_sets) for own in data_sets]
    weights = [size**-0.5 * len(datasets.list_directories(own.name)) ** 0.4 for own, size in zip(data_sets, sizes)]
    (data_set,) = random.choices(data_sets, weights)
    return datasets.load_labelled_table(random.choice(datasets.list_directories(data_set.name)), data_set.family)


def sample_labelled_table(random: Random, row_count: int) -> LabelledTable:
    return sources.vary_labelled_table(random, draw_labelled_table(random), row_count)


def sample_one_source(random: Random, row_count: int) -> LabelledTable:
    table = sources.sample_entities(random, sources.select_one_source(random, draw_labelled_table(random)), row_count)
    choice = random.random()
    if choice < 0.25:
        return sources.make_variants(random, sources.drop_columns(random, table))
    return sources.inject_duplicates(random, table) if choice < 0.65 and row_count < 3000 else table


def sample_published_table(random: Random, row_count: int) -> LabelledTable:
    table = datasets.load_published_table(random.choice(datasets.list_published_tables(held_out=False)))
    if random.random() < 0.5:
        start = random.randrange(max(len(table.rows) - row_count, 1))
        table = table.with_rows(table.rows[start : start + row_count])
    if len(table.column_names) > 4 and random.random() < 0.3:
        table = sources.drop_columns(random, table)
    distinct = {row.values: row for row in table.rows}
    has_distinct_rows = len({row.values[1:] for row in table.rows}) > 0.97 * len(table.rows)
    table = table.with_rows(list(distinct.values()))
    return (
        sources.inject_duplicates(random, table)
        if has_distinct_rows and len(distinct) > 30 and random.random() < 0.25
        else table
    )


def generate_noisy_entities(random: Random, row_count: int) -> LabelledTable:
    generator = entities.make_generator(random, row_count)
    rows = generator.make_population(row_count * 2 // 3, 0, 0, random.choice([0, 0.3]))
    return sources.inject_duplicates(random, LabelledTable(generator.column_names, rows))


# Each generator, its share of the tables, the range of their row counts, and how often one is split for linkage.
MIXTURE: list[tuple[Generator, float, tuple[int, int], float]] = [
    (sample_labelled_table, 15, (40, 1500), 0),
    (sample_labelled_table, 0.7, (3000, 20_000), 0),
    (sample_one_source, 5, (40, 1500), 0.2),
    (sample_one_source, 0.2, (3000, 10_000), 0),
    (sample_published_table, 9, (20, 1000), 0.08),
    (generate_noisy_entities, 2, (60, 800), 0.4),
    (entities.generate_tiny_table, 30, (2, 10), 0.35),
    (entities.generate_entity_table, 15, (15, 1000), 0.25),
    (entities.generate_entity_table, 0.2, (3000, 40_000), 0.3),
    (entities.generate_list_with_rare_spellings, 1.5, (50, 500), 0),
    (entities.generate_customer_list, 7, (30, 2000), 0.15),
    (entities.generate_register, 0.2, (20_000, 200_000), 0.3),
    (entities.generate_mixed_table, 15, (60, 300), 0.38),
    (events.generate_ledger, 3, (3, 12), 0.1),
    (events.generate_ledger, 6, (20, 2000), 0.05),
    (events.generate_panel, 2, (4, 1000), 0),
    (events.generate_links, 1, (2, 8), 0),
    (events.generate_links, 1, (20, 1500), 0),
    (events.generate_survey, 1.5, (15, 800), 0),
    (events.generate_transfers, 1, (4, 12), 0),
    (events.generate_transfers, 1, (12, 1500), 0),
]


def add_unrelated_column(random: Random, table: LabelledTable) -> LabelledTable:
    """Add a row number, a constant, or values that have nothing to do with the entity."""
    count = len(table.rows)
    choice = random.randrange(4)
    if choice == 0:
        return table.with_column("id", [str(index + 1) for index in range(count)])
    if choice == 1:
        return table.with_column("column", ["x"] * count)
    if choice == 2:
        limit = random.choice([5, 1000, 10**9])
        return table.with_column("column", [str(random.randrange(limit)) for _ in range(count)])
    other = datasets.load_published_table(random.choice(datasets.list_published_tables(held_out=False)))
    return table.with_column(
        "column", random.choices(other.get_column(random.randrange(len(other.column_names))), k=count)
    )


def draw_table(seed: int) -> LabelledTable:
    random = Random(seed)
    ((generate, _, (min_rows, max_rows), split_rate),) = random.choices(MIXTURE, [entry[1] for entry in MIXTURE])
    row_count = round(math.exp(random.uniform(math.log(min_rows), math.log(max_rows))))
    table = generate(random, row_count)
    table = table.select_columns(range(min(len(table.column_names), MAX_COLUMNS)))
    has_duplicates = len({row.entity for row in table.rows}) < len(table.rows)
    if not table.is_linkage and random.random() < split_rate:
        table = table.split_tables(random)
    is_observation = generate.__module__ == events.__name__
    if (
        len(table.rows) > 150
        and len(table.column_names) > 2
        and not is_observation
        and generate is not entities.generate_mixed_table
    ):
        table = add_unrelated_column(random, table) if random.random() < 0.12 else table
    elif has_duplicates and not is_observation and random.random() < 0.1:
        table = table.with_column("id", [str(index + 1) for index in range(len(table.rows))])
    # Without names, the values alone must suffice. In a few rows they cannot.
    has_metadata = any(infer_hint(name) in METADATA_HINTS for name in table.column_names)
    is_self_evident = len(table.rows) > 100 and generate is not entities.generate_mixed_table
    if random.random() < (0.4 if is_self_evident else 0 if has_metadata else 0.2):
        table = replace(table, column_names=[f"col{index}" for index in range(len(table.column_names))])
    is_large = len(table.rows) > 800 and random.random() < (0.35 if len(table.rows) > 2500 else 0.1)
    return replace(table, is_large=table.is_large or is_large)
