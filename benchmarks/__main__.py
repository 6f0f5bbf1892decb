"""The headline jobs, each beside its peers and its target."""

from benchmarks import harness, rows

harness.run(rows, __doc__, budget=4)
