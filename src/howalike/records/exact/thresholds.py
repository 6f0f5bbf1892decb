"""How close is close enough: the threshold, and the looser and stricter ones that a summary tries."""

import math
import re

import numpy as np

from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.operations.arguments import make_goal
from howalike.records.exact.sides import Side
from howalike.records.options import Options
from howalike.wording import plural

# docs/accuracy.md has what the defaults give.
DUPLICATE_SIMILARITY, SURE_MATCH, WORTH_SHOWING = 0.9, 0.6, 0.3
SAMPLED = 1000  # rows, from which a summary tells what other thresholds would give


def goal_from(metric: Metric, options: Options) -> Goal:
    """The default threshold was measured for TF-IDF cosine, and would not be safe for another metric."""
    min_similarity, max_distance = options.min_similarity, options.max_distance
    if min_similarity is None and max_distance is None:
        if not getattr(metric, "idf", False):
            raise ValueError(f"{metric.name} has no default threshold. Give `min_similarity` or `max_distance`.")
        min_similarity = DUPLICATE_SIMILARITY
    if getattr(metric, "idf", False) and min_similarity is None and (max_distance or 0) >= 1:
        raise ValueError(
            "every two texts are within a cosine distance of 1. To count edits, add `metric='levenshtein'`."
        )
    try:
        return make_goal(metric, min_similarity, max_distance)
    except ValueError as error:  # It starts with a keyword, which in backticks can become an option.
        raise ValueError(re.sub(r"^\w+", r"`\g<0>`", str(error))) from None


def match_goals(metric: Metric, options: Options, side: Side) -> tuple[Goal, Goal, str]:
    """What a match must meet, what a candidate that is shown must meet, and a sentence on any difference."""
    unlimited = options.min_similarity is None and options.max_distance is None
    if unlimited and not side.numeric:
        shown = Goal(WORTH_SHOWING)
        return Goal(SURE_MATCH), shown, f" Candidates down to {describe_goal(shown)} are shown as ambiguous."
    if unlimited and metric.reflexive:  # how near is near enough depends on the numbers' units
        remark = " With no `max_distance` or `min_similarity`, only equal rows match; any other nearest is ambiguous."
        return Goal(max_distance=0.0), Goal(), remark
    goal = goal_from(metric, options)
    return goal, goal, ""


def around(goal: Goal, metric: Metric, side: Side) -> list[Goal]:
    """A somewhat looser goal, the goal, and a somewhat stricter one."""
    width = len(side.items.values[0]) if side.numeric and len(side.items) else 1
    share = 0.25 if width <= 4 else 0.1 if width <= 16 else 0.02  # what a ball holds grows as radius ** width

    def moved(steps: int) -> Goal:
        similarity, distance = goal.min_similarity, goal.max_distance
        if math.isfinite(similarity):
            similarity = float(np.clip(round(similarity + 0.05 * steps, 10), *metric.similarity_range))
        if math.isfinite(distance):
            step = 1 if metric.two_orders and distance.is_integer() else share * abs(distance)  # Edits are whole.
            distance = max(distance - steps * step, metric.distance_range[0])
        return Goal(similarity if goal.min_similarity > 0.05 or steps > 0 else goal.min_similarity, distance)

    return [moved(-1), goal, moved(1)]


def describe_goal(goal: Goal) -> str:
    limits = ("similarity >=", goal.min_similarity), ("distance <=", goal.max_distance)
    return " and ".join(f"{words} {value:g}" for words, value in limits if math.isfinite(value))


def about(estimate: float, known: int, noun: str) -> str:
    """A count from a sample, of which only the gap from a `known` count has two good digits."""
    digits = len(str(int(abs(estimate - known)))) - 2
    return "about as many" if estimate == known else f"about {plural(int(round(estimate, -max(digits, 0))), noun)}"


def describe_alternatives(goals: list[Goal], outcomes: list[str]) -> str:
    """`goals` are from `around`, and `outcomes` say what each gives."""
    others = [(word, n) for word, n in (("Stricter", 2), ("Looser", 0)) if goals[n] != goals[1]]
    return " ".join(f"{word}, {describe_goal(goals[n])}: {outcomes[n]}." for word, n in others)
