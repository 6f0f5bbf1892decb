"""Many jobs timed briefly, to find where a peer is faster."""

import statistics

from benchmarks import harness, sweep


def target_for(race, seconds):
    """By the peer's time. A race's own target is 0.8 where the peer does our work."""
    return 0 if seconds < 1e-3 else race.target if race.target < 1 else 2 if seconds > 0.1 else 1


if results := sorted(harness.run(sweep, __doc__, 0.3, target_for)):
    ratios = [ratio for ratio, _ in results]
    missed = sum("(missed)" in line for _, line in results)
    print(f"\n{len(results)} jobs, of which {missed} miss their target. Median ratio {statistics.median(ratios):.3g}.")
    print("The worst:\n", *(line for _, line in results[:10]), sep="\n")
