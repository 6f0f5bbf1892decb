"""Made-up tables without duplicates."""

import numpy as np
import polars as pl

TOWNS = ["Leeds", "York", "Bath", "Derby", "Hull", "Exeter", "Bristol", "Oxford", "Cardiff", "Glasgow", "Dundee"]


def drawn(rows, **columns):
    """Distinct rows, whose cells are drawn from these choices."""
    random = np.random.default_rng(0)
    return pl.DataFrame({name: random.choice(cells, rows) for name, cells in columns.items()}).unique(
        maintain_order=True
    )
