"""Work cut into batches of a few fixed sizes, so that new data reuse earlier compilations."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import jax
import numpy as np
from threadpoolctl import ThreadpoolController

from bodyself.kernels.float64 import in_float64

Item = TypeVar("Item")
Result = TypeVar("Result")

_controller = cache(ThreadpoolController)  # Making one searches every loaded library.


def padded_rows(rows: int) -> int:
    """The size to which a table of so many rows is padded: 8, 32, 64, 128, ..."""
    return 8 if rows <= 8 else max(32, 1 << (rows - 1).bit_length())


def in_batches(function: Callable[[np.ndarray], Any], count: int, size: int) -> Any:
    """Join `function(indices)` over batches of exactly `size` indices that cover `count` items."""
    batches = [np.minimum(np.arange(at, at + size), count - 1) for at in range(0, count, size)]
    results = [function(batch) for batch in batches]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)


def cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on all cores. JAX and NumPy release the interpreter while they compute."""
    pool = ThreadPoolExecutor(min(cores(), 8))
    try:
        # The matrices are small: BLAS's own threads would only compete with ours.
        with _controller().limit(limits=1, user_api="blas"):
            yield from pool.map(in_float64(function), items)
    finally:
        pool.shutdown(cancel_futures=True)
