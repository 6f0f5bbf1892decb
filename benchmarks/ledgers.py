"""Made-up tables with many rows for each firm or person, and no duplicates: payments, orders and the like."""

import numpy as np
import polars as pl

from benchmarks.people import mistyped, people

KINDS = {
    "payments": ["payee", "date", "amount"],
    "subscriptions": ["payee", "date", "fee"],
    "invoices": ["payee", "invoice", "amount"],
    "order lines": ["payee", "product"],
    "orders": ["name", "street", "city", "phone", "email", "date", "amount"],
    "ratings": ["student", "product", "grade"],
    "vacancies": ["payee", "title", "city"],
    "visits": ["name", "born", "date"],
}
JOBS = [f"{rank} {job}" for rank in ("Junior", "Senior", "Lead") for job in ("Analyst", "Nurse", "Chef", "Engineer")]


def ledger(kind, rows, parties, typos, seed=0):
    """A few of the `parties` have most of the rows. A share of the names, which come first, have `typos`."""
    random, known = np.random.default_rng(seed), people(parties, duplicates=0, seed=seed)
    known = known.with_columns(
        name=pl.format("{} {}", "first_name", "last_name"),
        student=pl.format("{} {}", "first_name", "last_name"),
        payee=pl.format("{} {} Ltd", "last_name", "first_name"),
        fee=random.choice([9.99, 20, 50, 120.5], parties),
    )
    products = known.head(80).select(pl.format("{} {}", "city", "first_name")).to_series()
    table = known[(parties * random.random(rows) ** 2.5).astype(int)].with_columns(
        date=(np.datetime64("2024-01-01") + random.integers(700, size=rows)).astype(str),
        amount=random.lognormal(5, 1.2, rows).round(2),
        invoice=np.char.add("INV-", random.integers(10**5, 10**6, rows).astype(str)),
        grade=random.choice(list("ABCDE"), rows),
        product=products[random.integers(len(products), size=rows)],
    )
    if kind == "vacancies":
        table = table.with_columns(title=random.choice(JOBS, rows), city=known["city"][random.integers(30, size=rows)])
    table = table.select(KINDS[kind]).unique(pl.exclude("grade"), maintain_order=True)
    names = table.to_series()
    return table.with_columns(mistyped(random, names).zip_with(pl.Series(random.random(len(names)) < typos), names))
