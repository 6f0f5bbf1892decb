"""Tables in which many rows describe one subject, and are no duplicates: ledgers, links, surveys and transfers."""

import datetime
from random import Random

from training.generators import edits
from training.generators.attributes import Attributes
from training.generators.schemas import ENTITY_SCHEMAS, make_event_details
from training.generators.vocabulary import draw_skewed
from training.tables import LabelledTable, Row


def _label_events(random: Random, names: list[str], events: list[list[str]], typo_rate: float) -> LabelledTable:
    """Make each event an entity. Equal events need a row key to be distinct, and some are entered twice."""
    is_linkage = typo_rate > 0 and random.random() < 0.25  # of two extracts that overlap
    has_row_key = not is_linkage and (len(names) == 1 or random.random() < 0.3)
    if not has_row_key:
        events = list(map(list, dict.fromkeys(map(tuple, events))))
    repeat_rate = 0 if has_row_key else random.choice([0, 0.02, 0.07, 0.15])
    repeat_rate = random.uniform(0.1, 0.8) if is_linkage else repeat_rate
    rows = []
    for entity, values in enumerate(events):
        side = random.randrange(2)
        for repeat in range(1 + (random.random() < repeat_rate)):
            first = edits.add_typo(random, values[0]) if random.random() < typo_rate else values[0]
            rows.append(Row((first, *values[1:]), entity, is_linkage * (side ^ repeat), 2 if len(events) < 20 else 1))
    table = LabelledTable(names, rows)
    return table.with_column("id", [str(index + 1) for index in range(len(rows))]) if has_row_key else table


def generate_ledger(random: Random, row_count: int) -> LabelledTable:
    """Orders, payments, enrolments or messages. Details may repeat for a subject, as a monthly fee does."""
    factory = Attributes(random, row_count)
    subject = random.choice(ENTITY_SCHEMAS)(factory)[: random.choice([1, 2, 2, 3, 6])]
    if random.random() < 0.2:  # The subject's own account does not make its events accounts.
        subject.append(factory.make_date(["signup date"], "fixed", 900))
    details = make_event_details(factory)
    subject_count = max(int(row_count / random.choice([1.2, 2, 4, 10, 20])), 2)
    if row_count > 8 * subject_count and random.random() < 0.3:  # Nobody signs up that often.
        details = [factory.make_date(["created", "signup date"], "fixed", 700, random.random() < 0.5)]
    subjects = [[attribute.draw() for attribute in subject + details] for _ in range(subject_count)]
    varying = random.choice([len(details) - 1, random.randrange(len(details))])
    repeat_rates = [1] * len(subject) + [
        0 if index == varying else random.choice([0, 0, 0.5, 1]) for index in range(len(details))
    ]
    events = []
    for _ in range(row_count):
        usual = draw_skewed(random, subjects, max(subject_count // random.choice([1, 10]), 1))
        events.append(
            [
                value if random.random() < rate else own.draw()
                for own, value, rate in zip(subject + details, usual, repeat_rates)
            ]
        )
    names = [random.choice(attribute.column_names) for attribute in subject + details]
    return _label_events(random, names, events, random.choice([0, 0, 0.05, 0.2, 0.4]) * subjects[0][0].isascii())


def generate_panel(random: Random, row_count: int) -> LabelledTable:
    """One row for each subject and each of a few periods or variables, usually with measurements."""
    factory = Attributes(random, row_count)
    subject = random.choice(ENTITY_SCHEMAS)(factory)[: random.choice([1, 2, 3])]
    variable = random.choice(
        [factory.make_category(["variable", "month"], "fixed", 50), factory.make_date(["date"], "fixed", 900)]
    )
    levels = list(dict.fromkeys(variable.draw() for _ in range(random.choice([2, 2, 3, 6, 12]))))
    measures = [factory.make_amount(["value", "estimate"], "fixed") for _ in range(random.choice([0, 1, 1, 2, 5]))]
    repeat_rates = [random.choice([0, 0, 1]) for _ in measures]
    events = []
    for _ in range(max(row_count // len(levels), 2)):
        values = [attribute.draw() for attribute in subject]
        usual = [measure.draw() for measure in measures]
        for level in levels:
            measured = [
                value if rate else measure.draw() for measure, value, rate in zip(measures, usual, repeat_rates)
            ]
            events.append([*values, level, *measured])
    names = [random.choice(attribute.column_names) for attribute in (*subject, variable, *measures)]
    return _label_events(random, names, events, 0)


def generate_links(random: Random, row_count: int) -> LabelledTable:
    """Two columns from one pool, such as sender and recipient. The reverse of a link is another link."""
    factory = Attributes(random, row_count)
    makers = [factory.make_full_name, factory.make_email, factory.make_phone, factory.make_organization]
    attribute = random.choice([*makers, lambda: factory.make_category(["city"], "fixed", 30)])()
    pool = [attribute.draw() for _ in range(max(int(row_count / random.choice([1, 5, 15])), 3))]
    details = make_event_details(factory)[: random.choice([0, 0, 1, 2])]
    events: list[list[str]] = []
    while len(events) < row_count:
        events.append([*random.sample(pool, 2), *(detail.draw() for detail in details)])
        if random.random() < 2 / row_count:
            events.append([events[-1][1], events[-1][0], *events[-1][2:]])
    names = random.choice(
        [["from", "to"], ["source", "target"], ["name", "manager"], [attribute.column_names[0], "other"]]
    )
    return _label_events(random, [*names, *(detail.column_names[0] for detail in details)], events, 0)


def generate_survey(random: Random, row_count: int) -> LabelledTable:
    """Observations with few possible values, in which rows are often equal by chance."""
    factory = Attributes(random, row_count)
    draws = []
    for _ in range(random.choice([1, 1, 2, 2, 3, 4, 5, 7, 9])):
        size = random.choice([2, 3, 5, 12, 40, 40, 3 * row_count])
        numeric = factory.make_pool(lambda size=size: f"{random.uniform(1, 2 * size):.{size // 100 % 3}f}", size)
        draws.append(numeric if size > 40 or random.random() < 0.4 else factory.make_category([], "fixed", size).draw)
    missing_rate = random.choice([0, 0, 0.05, 0.2])
    events = [["" if random.random() < missing_rate else draw() for draw in draws] for _ in range(row_count)]
    return _label_events(random, [f"q{index}" for index in range(len(draws))], events, 0)


def generate_transfers(random: Random, row_count: int) -> LabelledTable:
    """One set of payments in two systems: the date drifts, the text is reworded, and a fee may be taken."""
    factory = Attributes(random, row_count)
    draw_payee = factory.make_pool(factory.make_organization().draw, row_count / random.choice([0.3, 3, 10]))
    draw_memo = factory.make_pool(factory.draw_word, 6)
    suffix = random.choice(["", " DD", " ONLINE", " REF"])
    memo_rate = random.choice([0, 0.5, 1])
    max_delay = random.choice([1, 3, 10])
    fee_rate = random.choice([0, 0, 0.3, 0.9]) * (row_count > 30)
    match_rate = random.uniform(0.5, 1)
    rows = []
    for entity in range(max(row_count // 2, 2)):
        payee = rows[-1].values[0] if rows and row_count < 20 and random.random() < 0.3 else draw_payee()
        date = datetime.date(2024, 1, 1) + datetime.timedelta(random.randrange(365))
        amount = random.lognormvariate(5, 1.3)
        sides = [0, 1] if random.random() < match_rate else [random.randrange(2)]
        if 0 in sides:
            text = f"{payee} {draw_memo()}" if random.random() < memo_rate else payee
            rows.append(Row((text, str(date), f"{amount:.2f}"), entity, 0, 2))
        if 1 in sides:
            date += datetime.timedelta(random.randint(0, max_delay))
            amount *= 1 - random.uniform(0, 0.01) * (random.random() < fee_rate)
            rows.append(
                Row((payee.upper()[:24] + suffix * (random.random() < 0.7), str(date), f"{amount:.2f}"), entity, 1, 2)
            )
    table = LabelledTable(["payee", "date", "amount"], rows)
    return table.select_columns([1, 2]) if row_count > 100 and random.random() < 0.2 else table
