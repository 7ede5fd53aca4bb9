"""A model's expected and simulated responses, at known values of its parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from bodyself.data.groups import distinct_rows
from bodyself.errors import InputError
from bodyself.inference.target import Target
from bodyself.model import Model
from bodyself.model.formula import PRIOR_DRAWS, Formula, defaults
from bodyself.runtime import Arrays
from bodyself.runtime.batches import in_batches, padded_rows

MOST_ROWS = 1024  # evaluated at once


def expected(model: Model, values: Mapping[str, float], design: Arrays) -> Arrays:
    """The mean of each part of each response in each row."""
    target = Target(Formula.of(model))
    row, example = distinct_rows(list(design.values()))

    def means(rows: np.ndarray) -> Any:
        return target.call(Formula.means, None, values, _rows(model, design, example[rows]))

    found = in_batches(means, len(example), min(padded_rows(len(example)), MOST_ROWS))
    parts = [x for name, one in model.kinds.items() for x in (name, *one.parts) if x in found]
    return _finite(model, {part: found[part][row] for part in parts})


def simulated(
    model: Model, truth: Arrays, design: Arrays, rows: Sequence[np.ndarray], seed: int
) -> Arrays:
    """Responses for each participant in turn, who has `rows[i]` and the i-th `truth`."""
    target = Target(Formula.of(model))

    def participant(i: int) -> Any:
        values = {name: x[i] for name, x in truth.items()}

        def sample(batch: np.ndarray) -> Any:
            place = np.array([seed, i, batch[0]])
            return target.call(_sample, None, values, _rows(model, design, rows[i][batch]), place)

        return in_batches(sample, len(rows[i]), min(padded_rows(len(rows[i])), MOST_ROWS))

    each = [participant(i) for i in range(len(rows)) if len(rows[i])]
    return _finite(
        model, {name: np.concatenate([x[name] for x in each]) for name in model.responses}
    )


def drawn_values(model: Model, varying: Sequence[str], count: int, seed: int) -> Arrays:
    """`count` values of each free parameter: its default or, if `varying`, from its prior."""
    values = {name: np.full(count, value) for name, value in defaults(model).items()}
    if varying:
        target = Target(Formula.of(model))
        # These blocks lie beyond any that a fit with the same seed will read.
        blocks = range(2**30, 2**30 + -(-count // PRIOR_DRAWS))
        points = [target.formula.prior_points(seed, block) for block in blocks]
        drawn = [target.call(Formula.values, (0,), block) for block in points]
        values |= {name: np.concatenate([x[name] for x in drawn])[:count] for name in varying}
    return values


def _rows(model: Model, design: Arrays, rows: np.ndarray) -> Arrays:
    chosen = {name: design[name][rows] for name in (*model.inputs, "cell")}
    return chosen | {"trials": np.ones(len(rows))}


def _sample(formula: Formula, values: Any, design: Any, place: Any) -> Any:
    key = jax.random.key(place[0])
    for number in (2**31, place[1], place[2]):
        key = jax.random.fold_in(key, number)
    return formula.sample(values, design, key)


def _finite(model: Model, responses: Arrays) -> Arrays:
    for name, values in responses.items():
        if not np.isfinite(values).all():
            raise InputError(f"With these values, {model.name} gives no finite number for {name}.")
    return responses
