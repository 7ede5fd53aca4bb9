"""The parts of `run.json` that several commands record, as plain data."""

import json
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from numpyro.distributions import Distribution

from bodyself.data.reader import Data
from bodyself.model import Model
from bodyself.model.formula import default
from bodyself.model.priors import describe_prior
from bodyself.setup.naming import Named
from bodyself.setup.prepare import as_list

LIBRARIES = ("jax", "numpy", "numpyro", "pandas", "scipy")


def versions(libraries: Iterable[str] = LIBRARIES) -> dict[str, Any]:
    return {
        "bodyself": version("bodyself"),
        "libraries": {name: version(name) for name in libraries},
    }


def described(model: Model) -> dict[str, Any]:
    """All that a builder and the options chose, as plain data."""
    return {
        "family": model.family or model.name,
        "identified": model.identified,
        "overdispersed": model.overdispersed,
        "guessers": model.guessers,
        "description": model.description,
        "citation": model.citation,
        "parameters": {
            name: {
                "prior": None if parameter.fixed else describe_prior(parameter.prior),
                "fixed": float(default(model, name)) if parameter.fixed else None,
                "scope": parameter.scope,
                "spread": parameter.spread,
                "difference": parameter.difference,
                "unit": parameter.unit,
                "meaning": parameter.meaning,
            }
            for name, parameter in model.parameters.items()
        },
        "derived": {name: vars(quantity) for name, quantity in model.quantities.items()},
        "varied": dict(model.varied),
        "settings": {name: float(value) for name, value in model.settings.items()},
    }


def as_named(data: Data, models: list[Named]) -> dict[str, Any]:
    """The data and models as they were named. An object that only Python can give is None."""
    paths = None if isinstance(data, pd.DataFrame) else [str(path) for path in as_list(data)]
    return {"data": paths, "models": [name if isinstance(name, str) else None for name in models]}


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, as JSON can hold them."""
    given = {name: value for name, value in options.items() if value is not None}
    return json.loads(json.dumps(given, default=_simpler))


def _simpler(value: Any) -> Any:
    if isinstance(value, Distribution):
        return describe_prior(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if np.iterable(value) else str(value)
