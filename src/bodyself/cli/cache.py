"""Keeping JAX's compiled code between commands, which spares most of a small fit's time."""

import os
import warnings
from contextlib import suppress


def use_compilation_cache() -> None:
    """Point JAX at the user's cache folder. JAX reads these settings when it is imported."""
    from platformdirs import user_cache_path

    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = user_cache_path("bodyself") / "jax"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A cache that cannot be used costs only time, and JAX would warn once for every function.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
