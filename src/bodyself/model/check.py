"""Tests that any model can be put to: shapes, finite values and gradients, unused parameters."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array
from numpyro.distributions import Distribution

from bodyself.errors import InputError
from bodyself.model.contract import Model
from bodyself.model.formula import Formula
from bodyself.responses import KINDS

RESERVED = ("cell", "trials")
SCOPES = ("everyone", "person", "condition")
DRAWS = 200


def _require(model: Model, condition: bool, problem: str) -> None:
    if not condition:
        raise InputError(f"The model {model.name} cannot be used: {problem}.")


def check_fields(model: Model) -> None:
    """Raise if the model's parameters or columns are not what the contract asks for."""
    require = partial(_require, model)
    for name, parameter in model.parameters.items():
        prior = getattr(parameter, "prior", None)
        single = isinstance(prior, Distribution) and prior.shape() == () and not prior.is_discrete
        require(single, f"{name} needs a Parameter whose prior is over one continuous number")
        require(
            parameter.scope in SCOPES, f"the scope of {name} must be one of {', '.join(SCOPES)}"
        )
        widths = [x for x in (parameter.spread, parameter.difference) if x is not None]
        require(
            all(0 < x < np.inf for x in widths), f"{name} needs a positive spread and difference"
        )
    require(0 <= model.guessers < 1, "the share of guessers must be at least 0, and below 1")
    for name, column in {**model.inputs, **model.responses}.items():
        require(name not in RESERVED, f"the name {name!r} is taken; call that column otherwise")
        kinds = list(KINDS) if name in model.responses else ["continuous", "yes/no"]
        known = getattr(column, "kind", None) in kinds
        require(known, f"{name} needs a Column of the kind {' or '.join(map(repr, kinds))}")
    for response in model.kinds.values():
        require(not response.fault(), response.fault())
    require(bool(model.responses), "it has no response")


def check_shapes(model: Model) -> None:
    """Raise if the model's functions return the wrong things, which shows without computing."""
    require = partial(_require, model)
    formula, rows = Formula.of(model), 8

    def inspect(point: Array, design: Mapping[str, Array]) -> None:
        def predict(values: Mapping[str, Array]) -> None:
            predicted = model.predict(values, design)
            for name, response in model.kinds.items():
                one = predicted.get(name) if isinstance(predicted, Mapping) else None
                require(isinstance(one, Distribution), f"predict gives no distribution of {name}")
                assert one is not None
                shaped = one.shape() in [(), (1,), (rows,)]
                require(shaped, f"for {rows} rows, predict gives {name} the shape {one.shape()}")
                require(not response.fault(one), response.fault(one))

        formula.by_cell(predict, formula.values(point))
        for name, value in formula.derived(formula.values(point), design)[0].items():
            require(value.ndim == 1, f"derive gives more than one number for {name}")
            require(not model.matching(name), f"{name} is both derived and a parameter")

    design = {name: jax.ShapeDtypeStruct((rows,), float) for name in (*model.inputs, *RESERVED)}
    jax.eval_shape(inspect, jax.ShapeDtypeStruct((len(formula.names),), float), design)


def problems(model: Model, design: Mapping[str, Any]) -> list[str]:
    """What goes wrong when the model simulates and scores a design, under draws from its prior."""
    formula = Formula.of(model)
    points = formula.prior_points(0)[:DRAWS]

    def trial(point: Array, key: Array) -> tuple[dict[str, Array], ...]:
        values = formula.values(point)
        given = formula.sample(values, design, key)

        def score(point: Array) -> dict[str, Array]:
            values = formula.values(point)
            return formula.measure(
                lambda x, one, rows: x.log_prob(one, given[x.name][None, rows])[0], values, design
            )

        slopes = jax.jacfwd(score)(point)
        return (
            formula.means(values, design),
            score(point),
            slopes,
            formula.derived(values, design)[0],
        )

    keys = jax.random.split(jax.random.key(0), DRAWS)
    means, scores, slopes, derived = jax.device_get(jax.jit(jax.vmap(trial))(points, keys))
    kinds = {"mean": means, "log likelihood": scores, "gradient": slopes, "value": derived}
    found = [
        f"The {kind} of {name} is not finite for {share:.0%} of the draws from the prior."
        for kind, arrays in kinds.items()
        for name, array in arrays.items()
        if (share := 1 - np.isfinite(array).reshape(DRAWS, -1).all(1).mean())
    ]
    for response in [one for one in model.kinds.values() if one.pools]:
        shares = np.array([means[part] for part in response.parts])
        if (np.abs(shares - 0.5) > 0.5 + 1e-9).any():
            found.append(f"The probability of {response.name} leaves the range from 0 to 1.")
        elif response.levels and (np.abs(shares.sum(0) - 1) > 1e-6).any():
            found.append(f"The probabilities of the levels of {response.name} do not add up to 1.")
    used = np.any([(slope != 0).any((0, 1)) for slope in slopes.values()], axis=0)
    unused = [name for name, acts in zip(formula.names, used, strict=True) if not acts]
    return found + [f"{name} has no effect on any response in this design." for name in unused]
