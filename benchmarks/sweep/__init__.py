"""Everything but the headline jobs: each metric, operation and command, at sizes and shapes far apart."""
