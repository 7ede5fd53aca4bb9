"""Timing, and the one kind of row that every benchmark reports."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("BODYSELF_DATA", ROOT.parent / "shared" / "data"))
SPEECH = ["--column", "detected=detected_delay", "--where", "trial_type=random1,random2"]


@dataclass(frozen=True)
class Line:
    """A measurement beside its baseline. It meets its target if baseline / ours ≥ `least`."""

    what: str
    ours: float
    against: str = ""
    baseline: float | None = None
    least: float | None = None
    unit: str = "s"
    note: str = ""

    @property
    def met(self):
        return self.least is None or self.baseline / self.ours >= self.least

    def __str__(self):
        cells = [self.what, self._shown(self.ours), "", "", ""]
        if self.baseline is not None:
            cells[2] = f"{self.against}: {self._shown(self.baseline)}"
            cells[3] = f"{self.baseline / self.ours:.3g}"
        if self.least is not None:
            cells[4] = f"{self.least:.3g}, {'met' if self.met else 'MISSED'}"
        return f"| {' | '.join([*cells, self.note])} |"

    def _shown(self, value):
        for unit, size in [("µs", 1e-6), ("ms", 1e-3)] * (self.unit == "s"):
            if value < 999 * size:
                return f"{value / size:.3g} {unit}"
        return f"{value:.3g} {self.unit}" if value < 999 else f"{value:,.0f} {self.unit}"


def timed(function, repeats=1, warm=False):
    """The median time of `function()`, after one untimed call if `warm`; and its result."""
    if warm:
        function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2], result


# A child of this large process would inherit its peak memory, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*arguments, cache):
    """The seconds and peak megabytes of `python ARGUMENTS`, with a compilation `cache` folder."""
    whole = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
    done = subprocess.run(whole, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def command(*arguments, cache):
    """The same for `bodyself ARGUMENTS`."""
    return python("-m", "bodyself", *arguments, cache=cache)
