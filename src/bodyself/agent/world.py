"""The rubber-hand experiment, as signals. It knows nothing of the agent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from bodyself.agent.hypotheses import DISTANCE, SIGNALS, own_hand
from bodyself.errors import InputError

RUNS_TOGETHER = 64  # noise draws come in blocks of so many
MOST_STEPS = 10_000  # a block of runs is held whole, which takes 150 MB at this length
MOST_STROKES = 1_000

STROKES = (
    *((time, 0.5, 1.0, 1.0, 0.0) for time in (4, 6, 8, 10)),
    *((time, 0.0, 1.0, 1.0, 0.0) for time in (20, 22, 24, 26)),
    (28, 0.0, 1.0, 0.0, 0.0),
)

_LIMITS = {
    "distance": (0, 1e4),
    "duration": (1e-6, 1e6),
    "step": (1e-6, 1e6),
    "stroke_size": (0, 1e4),
    "asynchrony": (-1e6, 1e6),
    "cover_at": (-1e6, math.inf),
    "uncover_at": (-1e6, math.inf),
    "cover_time": (1e-6, 1e6),
    "cover": (0, 1),
}
_PER_SIGNAL_LIMITS = {"visible": (-20, 20), "covered": (-20, 20), "noise": (0, 10_000)}


@dataclass(frozen=True, kw_only=True)
class World:
    """The defaults are the paper's experiment. Times are in seconds.

    Attributes:
        distance: Between the hands, in the paper's units.
        duration: The time of the last sample.
        step: The time between samples.
        strokes: For each, its time and its size in Ea, Er, Et and Sy.
        stroke_size: Multiplies all those sizes; 0 means no strokes.
        asynchrony: How much later the rubber hand is stroked.
        cover_at: When the real hand is half covered.
        uncover_at: When it is half uncovered again.
        cover_time: The standard deviation of either ramp.
        cover: How fully it is covered, from 0 to 1.
        visible: The log precision of the noise on Av, Rv, At and Py, with the hand in view.
        covered: The same, with the hand fully covered.
        noise: Multiplies the standard deviation of the noise. Like `visible` and `covered`, it
            is one number, or one for each signal.
    """

    distance: float = DISTANCE
    duration: float = 32.0
    step: float = 0.1
    strokes: Sequence[Sequence[float]] = STROKES
    stroke_size: float = 1.0
    asynchrony: float = 0.0
    cover_at: float = 16.0
    uncover_at: float = math.inf
    cover_time: float = 1.28
    cover: float = 1.0
    visible: float | Sequence[float] = (9.0, 7.0, 8.0, 10.0)
    covered: float | Sequence[float] = (-1.0, 7.0, 8.0, 4.0)
    noise: float | Sequence[float] = 1.0

    def __post_init__(self) -> None:
        for name, limits in _LIMITS.items():
            check_number(name, getattr(self, name), *limits)
        for name, (low, high) in _PER_SIGNAL_LIMITS.items():
            values = _numbers(getattr(self, name))
            inside = (low <= values) & (values <= high)
            if values.shape not in [(), (len(SIGNALS),)] or not inside.all():
                raise InputError(
                    f"{name} must be a number from {low} to {high}, or one for each of "
                    f"{', '.join(SIGNALS)}, not {getattr(self, name)!r}."
                )
        strokes = _numbers(self.strokes)
        rows = strokes.shape == (0,) or strokes.shape[1:] == (5,)
        if not (rows and len(strokes) <= MOST_STROKES and (np.abs(strokes) <= 1e6).all()):
            raise InputError(
                f"strokes must be at most {MOST_STROKES:,} rows of five numbers: a time, and "
                "sizes in Ea, Er, Et and Sy, such as [[4, 0.5, 1, 1, 0]]."
            )
        if not 1 <= self.steps <= MOST_STEPS:
            raise InputError(
                f"duration={self.duration:g} with step={self.step:g} makes {self.steps:,} steps, "
                f"but a run takes from 1 to {MOST_STEPS:,}."
            )
        if self.uncover_at < self.cover_at:
            raise InputError(
                f"uncover_at={self.uncover_at:g} must not be before cover_at={self.cover_at:g}."
            )

    @property
    def steps(self) -> int:
        return int(self.duration / self.step + 1e-9)

    def times(self) -> np.ndarray:
        """The times of the samples that the agent takes in: all but the one at 0."""
        return np.round(np.arange(1, self.steps + 1) * self.step, 9)

    def states(self) -> np.ndarray:
        """The true states, times × states."""
        clocks = self.times()[:, None] - [0, self.asynchrony, 0, 0]
        states = np.zeros_like(clocks)
        for time, *sizes in self.strokes:
            states += np.exp(-5 * (clocks - time) ** 2) * sizes
        return self.stroke_size * states

    def coverage(self) -> np.ndarray:
        """How far the real hand is covered at each time."""
        on, off = (
            ndtr((self.times() - at) / self.cover_time) for at in (self.cover_at, self.uncover_at)
        )
        return self.cover * (on - off)

    def noise_sd(self) -> np.ndarray:
        """The standard deviation of the noise, times × signals."""
        change = np.subtract(self.covered, self.visible) * np.ones(len(SIGNALS))
        return self.noise * np.exp(-(self.visible + self.coverage()[:, None] * change) / 2)

    def signals(self, noise: np.ndarray) -> np.ndarray:
        """Eq 2 with standard normal `noise`, times × signals × runs."""
        clean = self.states() @ own_hand(self.distance).T
        return clean[..., None] + self.noise_sd()[..., None] * noise

    def draw_noise(self, seed: int, block: int) -> np.ndarray:
        """One block of runs. A run has the same noise at every setting, and in any company."""
        random = np.random.default_rng([seed, block])
        return random.standard_normal((self.steps, len(SIGNALS), RUNS_TOGETHER))


def check_number(name: str, value: object, low: float, high: float) -> None:
    """Refuse a setting that is not one number within its limits."""
    number = _numbers(value)
    if number.ndim or not low <= number <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def _numbers(given: object) -> np.ndarray:
    """`given` as an array, or NaN, which is within no limits, if it is not numbers."""
    try:
        values = np.asarray(given)
    except ValueError:
        return np.array(np.nan)
    return values if values.dtype.kind in "iuf" else np.array(np.nan)
