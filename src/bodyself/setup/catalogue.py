"""Describe and check models."""

from typing import Any

import numpy as np
import pandas as pd

from bodyself.data.groups import distinct_rows
from bodyself.data.reader import Data
from bodyself.model.check import problems
from bodyself.model.formula import default
from bodyself.model.priors import describe_prior
from bodyself.observers import BUILT_IN, TYPICAL
from bodyself.runtime.scope import in_scope
from bodyself.runtime.user_code import blaming
from bodyself.setup.naming import Named, build
from bodyself.setup.prepare import prepare

MOST_CHECKED = 256  # distinct rows


@in_scope
def models(model: Named | None = None) -> pd.DataFrame:
    """The built-in models, or one model's columns, parameters and derived quantities."""
    if model is None:
        built = [build(name, TYPICAL) for name in BUILT_IN]
        return pd.DataFrame(
            (m.name, m.family or m.name, ", ".join(m.inputs), ", ".join(m.responses), m.description)
            for m in built
        ).set_axis(["model", "family", "inputs", "responses", "description"], axis=1)
    one = build(model, TYPICAL)
    rows = [(n, "input", c.unit, c.default, "", c.meaning) for n, c in one.inputs.items()]
    rows += [
        (n, "response", c.unit, None, "", c.meaning or c.kind) for n, c in one.responses.items()
    ]
    rows += [
        (
            n,
            "fixed" if p.fixed else "parameter",
            p.unit,
            default(one, n),
            describe_prior(p.prior),
            p.meaning,
        )
        for n, p in one.parameters.items()
    ]
    rows += [(n, "derived", q.unit, None, "", q.meaning) for n, q in one.quantities.items()]
    table = pd.DataFrame(rows, columns=["name", "role", "unit", "default", "prior", "meaning"])
    if "stimulus" in one.inputs:
        low, high = TYPICAL["stimulus"].min(), TYPICAL["stimulus"].max()
        note = f"Priors that follow the stimuli tested are shown for delays of {low} to {high} ms."
        table.attrs["notes"] = [note]
    return table


@in_scope
def check_model(model: Named, design: Data, **options: Any) -> list[str]:
    """Try a model on a design under draws from its prior, and list what is wrong with it.

    It looks for values and gradients that are not finite, probabilities outside 0 to 1, and
    parameters without effect. A model that cannot be evaluated at all raises an `InputError`.
    """
    setup = prepare(design, [model], options)
    _, example = distinct_rows(list(setup.design.values()))
    example = example[:: -(-len(example) // MOST_CHECKED)]
    rows = {name: x[example] for name, x in setup.design.items()}
    with blaming(f"The model {setup.models[0].name}"):
        return problems(setup.models[0], rows | {"trials": np.ones(len(example))})
