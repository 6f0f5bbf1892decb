"""Dense numbers and bits have a backend for each device. This picks the one that was asked for."""

from typing import Any

from howalike.backends.base import Prepared, Workload
from howalike.backends.bits import PackedBits
from howalike.backends.dense.prepared import Dense
from howalike.backends.dense.scorer import Scorer
from howalike.backends.sparse.encoder import BagRules
from howalike.inputs.collection import Collection


def prepare_vectors(scorer: Scorer, name: str, items: Collection, workload: Workload, convert: Any = None) -> Prepared:
    if not workload.wants_gpu:
        return Dense.of(scorer, name, items, workload, convert)
    from howalike.backends.cuda.vectors import GpuVectors

    return GpuVectors.of(scorer, name, items, workload, convert)


def prepare_bits(rules: BagRules, items: Collection, workload: Workload) -> Prepared:
    if not workload.wants_gpu:
        return PackedBits.of(rules, items, workload)
    from howalike.backends.cuda.bits import GpuBits

    return GpuBits.of(rules, items, workload)
