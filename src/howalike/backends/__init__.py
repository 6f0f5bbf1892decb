"""How the metrics are computed: a backend for each layout of data. `base.py` is the contract that all of them keep."""
