"""Train or cross-validate the record model: python -m training {train,cross-validate}"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from howalike.records.scoring.weights import SHIPPED_PATH, save_weights, use_weights
from training import datasets
from training.corpus import build_corpus, load_corpus
from training.optimization import export_arrays, group_tasks, load_model, make_batch, train_model
from training.tasks import Task

FOLDS = range(1, 6)


def train_weights(
    tasks: Sequence[Task], path: Path, arguments: argparse.Namespace, held_out_fold: int | None = None
) -> None:
    data_sets = [data_set for data_set in datasets.list_data_sets() if data_set.fold != held_out_fold]
    families = {None, *(data_set.family for data_set in data_sets)}
    groups = group_tasks([task for task in tasks if task.family in families], np.random.default_rng(arguments.seed))
    model = train_model(
        [make_batch(group, arguments.device) for group in groups],
        arguments.steps,
        arguments.seed,
        load_model(arguments.resume) if arguments.resume else None,
    )
    description = {name: getattr(arguments, name) for name in ("seed", "tables", "steps")}
    save_weights(path, export_arrays(model), description | {"data_sets": [data_set.name for data_set in data_sets]})


def cross_validate(tasks: Sequence[Task], arguments: argparse.Namespace) -> None:
    """Score each labelled set with a model that was trained without its family. Models in the cache are reused."""
    from benchmarks.records import print_accuracy, run_data_set

    outcomes = {}
    for fold in FOLDS:
        path = arguments.cache / f"fold-{fold}.npz"
        if not path.exists():
            train_weights(tasks, path, arguments, fold)
        with use_weights(path):
            outcomes |= {own.name: run_data_set(own.name) for own in datasets.list_data_sets() if own.fold == fold}
    print_accuracy(dict(sorted(outcomes.items())))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m training", description=__doc__.partition(":")[0])
    parser.add_argument("command", choices=["train", "cross-validate"])
    parser.add_argument("--cache", type=Path, default=Path("build/training"), help="delete it after any change")
    parser.add_argument("--output", type=Path, default=SHIPPED_PATH, help="the file that train writes")
    parser.add_argument("--resume", type=Path, help="weights from which train starts, in place of random ones")
    parser.add_argument("--tables", type=int, default=16_000, help="how many tables to draw")
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu", help="as PyTorch names it")
    arguments = parser.parse_args()
    if arguments.resume and arguments.command != "train":
        parser.error("--resume is for train alone, because those weights have seen the held-out sets")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    build_corpus(arguments.cache, arguments.tables, arguments.seed)
    tasks = list(load_corpus(arguments.cache))
    if arguments.command == "train":
        train_weights(tasks, arguments.output, arguments)
    else:
        cross_validate(tasks, arguments)


if __name__ == "__main__":
    main()
