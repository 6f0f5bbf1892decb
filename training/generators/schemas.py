"""The kinds of generated entity, each as a list of attributes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from training.generators.attributes import Attribute, Attributes

Options = Sequence[tuple[float, Callable[[], Attribute]]]


def _choose(factory: Attributes, options: Options) -> list[Attribute]:
    """Include each option with its probability, scaled by a factor that makes some tables narrow."""
    scale = factory.random.choice([0.3, 0.7, 1, 1.4])
    return [make() for probability, make in options if factory.random.random() < probability * scale]


def make_metadata(factory: Attributes, has_amount: bool) -> list[Attribute]:
    """Columns that describe a record or an account, and differ between the records of one entity.

    A row that `has_amount` and a time is a transaction, so it gets no timestamp here.
    """
    random = factory.random

    def make_timestamp() -> Attribute:
        names = ["created", "updated_at", "signup date", "last order"]
        return factory.make_date(names, "metadata", 900, random.random() < 0.4)

    def make_note() -> Attribute:
        return Attribute(["notes"], "metadata", lambda: factory.draw_phrase(2, 7) if random.random() < 0.4 else "")

    attributes = [make_timestamp() for _ in range(0 if has_amount else random.choice([0, 1, 1, 1, 2]))]
    if random.random() < 0.4:
        attributes.append(Attribute(["balance"], "metadata", lambda: f"{random.lognormvariate(5, 1):.2f}"))
    for _ in range(random.choice([0, 0, 1, 1, 2] if attributes else [1, 1, 2])):
        attributes.append(factory.make_category(["source", "status", "type"], "metadata", random.randint(2, 8)))
    if random.random() < 0.1:
        draw_owner = factory.make_pool(factory.make_full_name().draw, 4)
        attributes.append(Attribute(["owner"], "metadata", draw_owner))
    return attributes + [make_note() for _ in range(random.random() < 0.2)]


def make_person(factory: Attributes) -> list[Attribute]:
    is_split = not factory.is_chinese and factory.random.random() < 0.45
    names = [factory.make_given_name(), factory.make_family_name()] if is_split else [factory.make_full_name()]
    options = [
        (0.5, lambda: factory.make_date(["born", "dob"], "fixed", 25_000)),
        (0.6, lambda: factory.make_address("contact")),
        (
            0.5,
            lambda: factory.make_category(["city", "town", "state"], "contact", factory.random.choice([12, 500]), True),
        ),
        (0.3, lambda: factory.make_postcode("contact")),
        (0.55, factory.make_phone),
        (0.55, factory.make_email),
        (0.08, factory.make_email),
        (0.12, lambda: factory.make_code(["ssn", "member code"], "fixed")),
        (0.1, lambda: replace(factory.make_organization("contact"), column_names=["company"])),
    ]
    return names + _choose(factory, options)


def make_organization(factory: Attributes) -> list[Attribute]:
    options = [
        (0.5, lambda: factory.make_address("fixed")),
        (0.55, lambda: factory.make_category(["city", "country"], "fixed", factory.random.choice([12, 500]), True)),
        (0.2, lambda: factory.make_postcode("fixed")),
        (0.4, factory.make_phone),
        (0.3, factory.make_email),
        (0.2, lambda: factory.make_url("contact")),
    ]
    coordinates = factory.make_coordinates() if factory.random.random() < 0.12 else []
    return [factory.make_organization(), *_choose(factory, options), *coordinates]


def make_product(factory: Attributes) -> list[Attribute]:
    options = [
        (0.35, lambda: factory.make_code(["sku", "model", "code"], "fixed")),
        (
            0.5,
            lambda: factory.make_category(
                ["colour", "size", "brand", "format"], "fixed", factory.random.choice([4, 30])
            ),
        ),
        (0.3, lambda: factory.make_category(["category", "material", "country"], "fixed", 8)),
        (0.5, lambda: factory.make_amount(["price", "weight"], "fixed")),
        (0.2, lambda: factory.make_phrase(["description"], 5, 14, "fixed")),
    ]
    return [factory.make_phrase(["name", "product", "title", "item"], 1, 4), *_choose(factory, options)]


def make_publication(factory: Attributes) -> list[Attribute]:
    options = [
        (0.9, lambda: replace(factory.make_full_name(["author"]), role="fixed", is_identifying=True)),
        (0.7, lambda: Attribute(["year"], "fixed", lambda: str(factory.random.randint(1990, 2025)))),
        (0.5, lambda: factory.make_url("fixed")),
        (0.3, lambda: factory.make_code(["isbn"], "fixed")),
    ]
    return [factory.make_phrase(["title"], 3, 9), *_choose(factory, options)]


def make_parallel_texts(factory: Attributes) -> list[Attribute]:
    """A name with its translation or description. A qualifier in one then appears in the other too."""
    return [
        factory.make_phrase(["en", "name", "label"], 1, 4),
        factory.make_phrase(["other", "description"], 1, 4, "fixed"),
    ]


def make_single_column(factory: Attributes) -> list[Attribute]:
    names = ["name", "name", "text", "title"]
    makers = [
        *[lambda: factory.make_phrase(names, 1, 2)] * 2,
        *[lambda: factory.make_phrase(names, 2, 5)] * 3,
        lambda: factory.make_phrase(names, 5, 22),
        *[lambda: factory.make_short_name(names)] * 2,
        *[factory.make_organization] * 3,
        *[factory.make_full_name] * 2,
        *[lambda: factory.make_address("name", ["name", "address"])] * 2,
        lambda: factory.random.choice([factory.make_email, factory.make_phone, factory.make_url])("name"),
    ]
    return [factory.random.choice(makers)()]


def make_event_details(factory: Attributes) -> list[Attribute]:
    """Columns that distinguish the orders, payments, enrolments or messages of one subject."""
    random = factory.random
    makers = [
        lambda: factory.make_amount(["amount", "price", "salary"], "fixed"),
        lambda: factory.make_amount(["amount", "total"], "fixed"),
        lambda: factory.make_date(["date", "month"], "fixed", random.choice([60, 900]), random.random() < 0.3),
        lambda: factory.make_date(["date", "when"], "fixed", 900),
        lambda: factory.make_category(
            ["course", "product", "action", "month", "grade"], "fixed", random.choice([3, 8, 80])
        ),
        lambda: factory.make_category(["item", "subject", "drug"], "fixed", random.choice([8, 80])),
        lambda: factory.make_code(["invoice", "reference code"], "fixed"),
        lambda: factory.make_phrase(["message", "subject", "memo"], 3, 12, "fixed"),
    ]
    details = [make() for make in random.sample(makers, random.choice([1, 1, 2, 2, 3]))]
    if random.random() < 0.4:
        details.append(factory.make_date(["created_at", "created", "updated"], "fixed", 400, random.random() < 0.6))
    if random.random() < 0.08:  # An amount means another thing in another column.
        details += [replace(factory.make_amount([name], "fixed"), is_exclusive=True) for name in ("in", "out")]
    return details


ENTITY_SCHEMAS = [
    *[make_person] * 7,
    *[make_organization] * 3,
    *[make_product] * 3,
    make_publication,
    make_parallel_texts,
    *[make_single_column] * 8,
]
