"""Work cut into batches of a few fixed sizes, so that new data reuse earlier compilations."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np


def padded_rows(rows: int) -> int:
    """The size to which a table of so many rows is padded: 8, 32, 64, 128, ..."""
    return 8 if rows <= 8 else max(32, 1 << (rows - 1).bit_length())


def in_batches(function: Callable[[np.ndarray], Any], count: int, size: int) -> Any:
    """Join `function(indices)` over batches of exactly `size` indices that cover `count` items."""
    batches = [np.minimum(np.arange(at, at + size), count - 1) for at in range(0, count, size)]
    results = [function(batch) for batch in batches]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)


def padded(count: int) -> int:
    """8, 10, 12, 14, 16, 20, ...: for long runs, where waste costs more than compiling does."""
    step = 1 << max(0, (count - 1).bit_length() - 3)
    return max(8, -(-count // step) * step)
