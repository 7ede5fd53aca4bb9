"""The rubber-hand experiment, as signals. It knows nothing of the agent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from bodyself.rubber_hand.hypotheses import DISTANCE, own_hand

RUNS_TOGETHER = 64  # noise draws come in blocks of so many

STROKES = (
    *((time, 0.5, 1.0, 1.0, 0.0) for time in (4, 6, 8, 10)),
    *((time, 0.0, 1.0, 1.0, 0.0) for time in (20, 22, 24, 26)),
    (28, 0.0, 1.0, 0.0, 0.0),
)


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
        noise: Multiplies the standard deviation of all noise.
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
    visible: Sequence[float] = (9.0, 7.0, 8.0, 10.0)
    covered: Sequence[float] = (-1.0, 7.0, 8.0, 4.0)
    noise: float = 1.0

    def times(self) -> np.ndarray:
        """The times of the samples that the agent takes in: all but the one at 0."""
        return np.round(np.arange(1, int(self.duration / self.step + 1e-9) + 1) * self.step, 9)

    def states(self) -> np.ndarray:
        """The true states, times × states."""
        strokes = np.reshape(self.strokes, (-1, 5))
        onsets = strokes[:, :1] + [0, self.asynchrony, 0, 0]
        shapes = np.exp(-5 * (self.times()[:, None, None] - onsets) ** 2)
        return self.stroke_size * (shapes * strokes[:, 1:]).sum(1)

    def coverage(self) -> np.ndarray:
        """How far the real hand is covered at each time."""
        on, off = (
            ndtr((self.times() - at) / self.cover_time) for at in (self.cover_at, self.uncover_at)
        )
        return self.cover * (on - off)

    def noise_sd(self) -> np.ndarray:
        """The standard deviation of the noise, times × signals."""
        change = np.subtract(self.covered, self.visible)
        return self.noise * np.exp(-(self.visible + self.coverage()[:, None] * change) / 2)

    def signals(self, noise: np.ndarray) -> np.ndarray:
        """Eq 2 with standard normal `noise`, times × signals × runs."""
        clean = self.states() @ own_hand(self.distance).T
        return clean[..., None] + self.noise_sd()[..., None] * noise

    def draw_noise(self, seed: int, block: int) -> np.ndarray:
        """One block of runs. A run has the same noise at every setting, and in any company."""
        random = np.random.default_rng([seed, block])
        return random.standard_normal((len(self.times()), len(self.visible), RUNS_TOGETHER))
