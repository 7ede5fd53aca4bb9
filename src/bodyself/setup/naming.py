"""From what a user calls a model to the function that builds it."""

import runpy
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from inspect import signature
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from bodyself.data.rules import Rules
from bodyself.errors import InputError, unknown
from bodyself.model import Builder, Model
from bodyself.model.check import check_fields
from bodyself.observers import BUILT_IN, READS
from bodyself.observers.curves import Shape
from bodyself.runtime.paths import expanded
from bodyself.setup.rules import with_standard_columns

Named: TypeAlias = str | Model | Callable[[pd.DataFrame], Model]


def build(named: Named, table: pd.DataFrame, **options: Any) -> Model:
    """The model that a built-in name, `file.py:object`, a model or a builder gives for a table.

    A built-in builder gets those of the `options` that it `takes`.
    """
    found = _find(named) if isinstance(named, str) else named
    with blaming(f"The model {named}"):
        own = {name: x for name, x in options.items() if name in takes(named)}
        model = found(table, **own) if callable(found) else found
    if not isinstance(model, Model):
        raise InputError(f"{named} is neither a Model nor a function from a table to a Model.")
    with blaming(f"The model {model.name}"):
        check_fields(model)
    return model if _is_built_in(found) else with_standard_columns(model)


def takes(named: Named) -> Collection[str]:
    found = _find(named) if isinstance(named, str) else named
    return signature(found).parameters if callable(found) and _is_built_in(found) else ()


def _is_built_in(found: object) -> bool:
    return any(found is builder for builder in BUILT_IN.values())


def declared(named: Named) -> Model | Rules | None:
    """What a model reads, if that is known without a table. It is not of a user's builder."""
    found = _find(named) if isinstance(named, str) else named
    if not callable(found):
        return build(named, pd.DataFrame())
    return next((rules for builder, rules in READS if builder is found), None)


def is_curve(named: Named) -> bool:
    return isinstance(_find(named) if isinstance(named, str) else named, Shape)


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turn a fault in a user's own code into a message that gives its line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        library = ("site-packages", "<", str(Path(__file__).parents[1]), runpy.run_path.__module__)
        own = [
            f for f in frames if not any(part in f.filename for part in (*library, "contextlib"))
        ]
        place = f" in {own[-1].filename}, line {own[-1].lineno}" if own else ""
        said = str(error).strip().partition("\n")[0]
        raise InputError(f"{culprit} failed{place}. {type(error).__name__}: {said}") from error


def _find(name: str) -> Builder | Model:
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py"):
        path = expanded(file)
        if not path.is_file():
            raise InputError(f"There is no model file {file}.")
        objects = _run(path.resolve(), path.read_bytes())
        if attribute not in objects:
            raise unknown(
                f"object in {file} called", attribute, [x for x in objects if x[0] != "_"]
            )
        return objects[attribute]
    if name.endswith(".py"):
        raise InputError(f"Say which object in {name} is the model, as in {name}:observer.")
    plain = name.strip().casefold().replace("_", "-")
    if plain not in BUILT_IN:
        raise unknown("model", name, BUILT_IN)
    return BUILT_IN[plain]


@lru_cache(maxsize=32)
def _run(path: Path, content: bytes) -> dict[str, Any]:
    """A file's objects. While its `content` stays the same so do they, and their compilations."""
    with blaming(f"Reading {path.name}"):
        return runpy.run_path(str(path))
