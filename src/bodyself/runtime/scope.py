"""How JAX computes for us, set without changing anything for the user's own program."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import jax

P = ParamSpec("P")
R = TypeVar("R")


def in_scope(function: Callable[P, R]) -> Callable[P, R]:
    """Run `function` in float64, and on the processor unless the user has told JAX where to run.

    JAX would take any GPU, on which our small batches are mostly slower. The scope is per thread,
    so workers need it too.
    """

    @wraps(function)
    def scoped(*args: P.args, **kwargs: P.kwargs) -> R:
        usual = None if jax.config.jax_platforms else "cpu"  # type: ignore[attr-defined]
        with jax.enable_x64(True), jax.default_device(jax.default_device.value or usual):
            return function(*args, **kwargs)

    return scoped
