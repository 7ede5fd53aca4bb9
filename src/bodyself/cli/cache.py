"""What is kept between commands: JAX's compiled code, and the progress of a long run."""

import hashlib
import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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


@contextmanager
def checkpoints(out: str | None, arguments: object) -> Iterator[Path | None]:
    """A folder for a command's finished tasks, removed once the block has delivered its results.

    Without `out` it is in the user's cache, where the command's `arguments` keep it apart from
    those of other runs.
    """
    from platformdirs import user_cache_path

    from bodyself.runtime.paths import expanded

    if out:
        folder = expanded(out) / ".bodyself-progress"
    else:
        home = user_cache_path("bodyself") / "progress"
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
        if not os.access(home, os.W_OK):
            yield None
            return
        folder = home / hashlib.sha256(ascii((Path.cwd(), arguments)).encode()).hexdigest()[:16]
    yield folder
    shutil.rmtree(folder, ignore_errors=True)
