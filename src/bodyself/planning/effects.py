"""An effect on one quantity, as the least change to each observer that brings it about."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bodyself.data.pooling import Trials
from bodyself.errors import InputError
from bodyself.inference.estimates import quantities
from bodyself.inference.target import Target
from bodyself.model import Model
from bodyself.model.formula import Formula
from bodyself.model.priors import centre_and_scale
from bodyself.simulation.observers import Observers, matching

STEPS = 60
NUDGE = 1e-4  # of the prior's scale, for differences
FARTHEST = 8  # prior scales: an observer who must move further is not one that the model allows
TOLERANCE = 1e-6  # as a share of the effect
REDRAWS = 50


@dataclass(frozen=True)
class Measure:
    """A parameter or derived quantity, as a function of points. It has a name for each level."""

    model: Model
    template: Trials
    quantity: str
    names: tuple[str, ...]
    unit: str

    @classmethod
    def of(cls, model: Model, template: Trials, name: str) -> Self:
        if not model.free_names:
            raise InputError(f"{model.name} has no free parameter, so nothing in it can differ.")
        target = Target(Formula.of(model))
        found = quantities(model, target, target.formula.prior_points(0)[:8], template)
        names = tuple(matching(model, found.origins, name))
        return cls(model, template, found.origins[names[0]][0], names, found.described[names[0]][0])

    @property
    def target(self) -> Target:
        return Target(Formula.of(self.model))

    @property
    def shared(self) -> np.ndarray:
        """Which coordinates are one for everyone, and so take no part in an effect."""
        return np.array(
            [self.model.parameters[x].scope == "everyone" for x in self.model.free_names]
        )

    @cached_property
    def scales(self) -> np.ndarray:
        return np.where(self.shared, 0, centre_and_scale(self.target.formula.prior_points(0))[1])

    def values(self, points: np.ndarray) -> np.ndarray:
        """Points × levels."""
        draws = quantities(self.model, self.target, points, self.template).draws
        return np.column_stack([draws.get(x, np.full(len(points), np.nan)) for x in self.names])

    def slopes(self, points: np.ndarray) -> np.ndarray:
        """Points × levels × coordinates, for a step of one prior scale.

        They come from differences, since `derive` may find a root by a search without a gradient.
        """
        nudges = NUDGE * np.diag(self.scales)
        around = points[:, None, None] + np.array([nudges, -nudges])
        values = self.values(around.reshape(-1, len(nudges))).reshape(*around.shape[:3], -1)
        with np.errstate(invalid="ignore"):
            return np.swapaxes(values[:, 0] - values[:, 1], 1, 2) / (2 * NUDGE)


def shifted(measure: Measure, points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The nearest points at which the quantity is greater by `sizes`, or NaN where none is found.

    Distance is in prior scales. Each Gauss-Newton step heads for the nearest solution of the
    linearised problem, so a parameter's own effect moves that parameter alone.
    """
    wanted = measure.values(points) + sizes[:, None]
    moves, found = np.zeros_like(points), np.full_like(points, np.nan)
    left = np.flatnonzero(np.isfinite(wanted).all(1))
    for step in range(STEPS):
        if not len(left):
            break
        here = points[left] + moves[left] * measure.scales
        short, slopes = wanted[left] - measure.values(here), measure.slopes(here)
        allowed = TOLERANCE * np.abs(sizes[left, None]) + 1e-12 * np.abs(wanted[left])
        done = (np.abs(short) <= allowed).all(1)
        found[left[done]] = here[done]
        going = ~done & np.isfinite(short).all(1) & np.isfinite(slopes).all((1, 2))
        left, short, slopes = left[going], short[going, :, None], slopes[going]
        # On a sharply curved surface the search for the nearest point may circle. Later steps
        # therefore only close the gap, from wherever the earlier ones ended.
        back = moves[left, :, None] * (step < STEPS // 3)
        change = (np.linalg.pinv(slopes) @ (short + slopes @ back) - back)[..., 0]
        moves[left] += change / np.maximum(1, 2 * np.linalg.norm(change, axis=1, keepdims=True))
        left = left[np.linalg.norm(moves[left], axis=1) < FARTHEST]
    return found


@dataclass(frozen=True)
class Effect:
    """A change in `measure` that is normal over people, with mean `size` and SD `spread`."""

    measure: Measure
    size: float
    spread: float = 0.0

    def sizes(self, count: int, random: np.random.Generator) -> np.ndarray:
        return random.normal(self.size, self.spread, count)

    def impossible(self, observers: Observers, random: np.random.Generator) -> float:
        """The share of observers who cannot have the effect."""
        after = shifted(self.measure, observers.draw(256, random), self.sizes(256, random))
        return float(np.isnan(after[:, 0]).mean())

    def pairs(
        self, observers: Observers, count: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Observers without the effect, and the same ones with it.

        One who cannot have their effect is replaced, and the size kept, so the mean is as stated.
        """
        sizes, left = self.sizes(count, random), np.arange(count)
        before, after = np.empty((2, count, observers.points.shape[1]))
        for _ in range(REDRAWS):
            before[left] = observers.draw(len(left), random)
            after[left] = shifted(self.measure, before[left], sizes[left])
            left = left[np.isnan(after[left, 0])]
            if not len(left):
                return before, after
        raise InputError(
            f"No observer's {self.measure.quantity} can change by {sizes[left[0]]:.3g}, as this "
            "effect sometimes asks. Make --effect-sd smaller."
        )
