"""The dense layers of the scoring network. Unlike with BLAS, a row's result does not depend on its batch."""

import numpy as np
from numpy.typing import NDArray

from howalike.runtime.compiling import kernel
from howalike.runtime.lanes import lane_count, load, peek, splat, store
from howalike.runtime.lanes.floats import fma

Floats = NDArray[np.float32]
ROW_MULTIPLE = 4
WIDTH_MULTIPLE = 32  # two registers of the widest instruction set


@kernel
def apply_layer(inputs: Floats, weights: Floats, biases: Floats, floor: float, outputs: Floats) -> None:
    """Set `outputs` to max(`inputs` @ `weights` + `biases`, `floor`), four rows by two registers at a time."""
    input_width, width = weights.shape
    lanes = lane_count(weights)
    lower_bound = splat(weights, floor)
    for row in range(0, len(inputs), ROW_MULTIPLE):
        for column in range(0, width, 2 * lanes):
            low0 = low1 = low2 = low3 = load(biases, column)
            high0 = high1 = high2 = high3 = load(biases, column + lanes)
            for index in range(input_width):
                low = load(weights, index * width + column)
                high = load(weights, index * width + column + lanes)
                offset = row * input_width + index
                x0 = splat(weights, peek(inputs, offset))
                x1 = splat(weights, peek(inputs, offset + input_width))
                x2 = splat(weights, peek(inputs, offset + 2 * input_width))
                x3 = splat(weights, peek(inputs, offset + 3 * input_width))
                low0, high0 = fma(x0, low, low0), fma(x0, high, high0)
                low1, high1 = fma(x1, low, low1), fma(x1, high, high1)
                low2, high2 = fma(x2, low, low2), fma(x2, high, high2)
                low3, high3 = fma(x3, low, low3), fma(x3, high, high3)
            offset = row * width + column
            for low, high in (low0, high0), (low1, high1), (low2, high2), (low3, high3):
                store(outputs, offset, max(low, lower_bound))
                store(outputs, offset + lanes, max(high, lower_bound))
                offset += width


@kernel
def pool_fields(
    features: NDArray[np.uint8],
    input_weights: Floats,
    input_biases: Floats,
    hidden_weights: Floats,
    hidden_biases: Floats,
    buffers: tuple[Floats, Floats, Floats],
    sums: Floats,
    maxima: Floats,
) -> None:
    """Pass each field's `features` through its input layer and the hidden layer, and pool into the zeroed outputs."""
    inputs, hidden, outputs = buffers
    for start in range(0, len(features), len(inputs)):
        count = min(len(inputs), len(features) - start)
        for field in range(features.shape[1]):
            for row in range(count):
                source = features[start + row, field]
                target = inputs[row]
                for index in range(len(source)):
                    target[index] = source[index]
            apply_layer(inputs, input_weights[field], input_biases[field], 0.0, hidden)
            apply_layer(hidden, hidden_weights, hidden_biases, 0.0, outputs)
            offset = start * outputs.shape[1]
            for index in range(0, count * outputs.shape[1], lane_count(outputs)):
                vector = load(outputs, index)
                store(sums, offset + index, load(sums, offset + index) + vector)
                store(maxima, offset + index, max(load(maxima, offset + index), vector))
