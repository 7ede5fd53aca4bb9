"""The large inputs of `features` on a GPU and on the same machine's processor. Needs a GPU."""

import jax
import numpy as np

import bodyself
from benchmarks.features import features
from benchmarks.timing import timed

HEADER = ["Feature", "Size", "Processor, cold", "Warm", "GPU, cold", "Warm", "Largest difference"]
COMPARED = {
    "fit": lambda study: study.fits["log_evidence"],
    "predict": lambda table: table["detected"],
    "recover": lambda recovery: recovery.fits["log_evidence"],
    "power": lambda power: power.curve["power"],
    "illusion": lambda illusion: illusion.summary.select_dtypes("number"),
    "track": lambda table: table.select_dtypes("number"),
}


def on(device, name, arguments, options):
    """The seconds cold and warm, and the numbers to compare."""
    jax.config.update("jax_default_device", device)  # For all threads.

    def call():
        return getattr(bodyself, name)(*arguments, **options)

    (cold, _), (warm, result) = timed(call), timed(call)
    return [f"{cold:.3g} s", f"{warm:.3g} s"], np.asarray(COMPARED[name](result), float)


def run(folder):
    devices = jax.devices("cpu")[0], jax.devices("gpu")[0]
    for feature, unit, (_, size), call in features(folder):
        called = call(size)
        if called[0] in COMPARED:
            (cpu, expected), (gpu, found) = (on(device, *called) for device in devices)
            assert np.array_equal(np.isnan(found), np.isnan(expected))
            cells = [*cpu, *gpu, f"{np.nanmax(np.abs(found - expected)):.1g}"]
            yield f"| {' | '.join([feature, f'{size:,} {unit}', *cells])} |"
