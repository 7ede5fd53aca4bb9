"""Independent pieces of work, spread over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from bodyself.kernels.float64 import in_float64

Item = TypeVar("Item")
Result = TypeVar("Result")

_controller = cache(ThreadpoolController)  # Making one searches every loaded library.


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
