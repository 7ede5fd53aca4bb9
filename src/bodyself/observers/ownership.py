"""Which seen hand is mine? This project's own model, which joins the two papers.

The answer is a hidden Markov state. Each felt stroke is evidence, by how well its time and place
agree with the stroke seen on each hand. How precisely each hand is seen is learned online, so
covering the real hand lets a rubber one explain the touch better.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array
from numpyro.distributions import Beta, Distribution, LogNormal, Normal

from bodyself.data import find, numbers
from bodyself.errors import InputError
from bodyself.kernels.precision import Learning, learn
from bodyself.kernels.runs import filter_step
from bodyself.model import Builder, Caveat, Column, Design, Model, Parameter, Quantity, Values
from bodyself.observers.columns import DELAY, DISTANCE, SAME
from bodyself.observers.lapse import answer, lapse

SEEN_SD, COVERED_SD = 0.05, 3.0  # s: the visual noise on a stroke's timing
BRUSH_SPEED = 15.0  # cm/s: turns that into noise on its place
LONGEST = 1800  # s, of stroking and of waiting; the chain takes one step a second
STROKED, WATCHED = 60, 240  # s: the trial from which the onset and the fading are derived
VIEW = ("covered", "visual_noise")

INPUTS = {
    "delay": replace(DELAY, default=0, meaning="between the seen and the felt stroke"),
    "distance": replace(DISTANCE, default=15, meaning="between the real and rubber hands"),
    "duration": Column(unit="s", default=60, meaning="of the stroking", limits=(0, LONGEST)),
    "stroke_rate": Column(unit="Hz", default=1, meaning="strokes a second", limits=(0, 20)),
    "covered": Column(default=1, meaning="how fully the real hand is hidden", limits=(0, 1)),
    "visual_noise": Column(
        unit="ms", default=0, meaning="noise added to the seen timing", limits=(0, 1e5)
    ),
    "wait": Column(
        unit="s", default=0, meaning="from the last stroke to the response", limits=(0, LONGEST)
    ),
}


class Hand(NamedTuple):
    """A further rubber hand: its signed distance from the real one (cm), and its delay (ms)."""

    distance: float
    delay: float = 0.0


def with_hands(*hands: Hand) -> Builder:
    """`ownership` with further rubber hands, to pass wherever a model is named."""
    return partial(ownership, hands=_checked(hands))


def ownership(table: pd.DataFrame, hands: Sequence[Hand] = ()) -> Model:
    """The model for a table. What its columns cannot inform stays fixed at the default."""
    given = {name: _column(table, name) for name in INPUTS}
    varies = {name: len(values) > 1 for name, values in given.items()}
    columns = {"same" if name == "detected" else name for name in table}
    answered = [name for name in ("same", "drift") if name in columns] or ["same", "drift"]
    along = next((name for name in INPUTS if varies[name]), None)
    responses = {
        "same": replace(
            SAME,
            direction=-1 if along in ("delay", "distance") else 0,
            symmetric=True,
        ),
        "drift": Column(unit="cm", along="distance", meaning="felt shift towards the rubber hand"),
    }
    further = _checked(hands)
    seconds = sum(min(given[name].max(), LONGEST) for name in ("duration", "wait"))
    observer = _observer(
        further, 4 * max(1, math.ceil(seconds / 4)), not any(varies[name] for name in VIEW)
    )

    def size(default: float, sd: float, unit: str, meaning: str, free: bool) -> Parameter:
        return Parameter(LogNormal(math.log(default), sd), unit, meaning, default, not free)

    asked, measured = "same" in answered, "drift" in answered
    # A flag is about a person. Where the design cannot show a time, one note speaks for everyone.
    shown = {"onset": asked, "fading": asked and varies["wait"]}
    unseen = " and ".join(name for name in shown if not shown[name])
    note = (
        f"This design does not measure {unseen}: ownership's values for that are extrapolated, "
        "and rest on its fixed parameters and priors."
    )
    return Model(
        name=f"ownership-{len(further) + 2}-hands" if further else "ownership",
        description="Ownership and drift over time, from strokes and learned precision (ours)",
        parameters={
            "time_sd": size(120, 0.7, "ms", "noise in the felt time of a stroke", varies["delay"]),
            "place_sd": size(12, 0.5, "cm", "noise in its felt place", varies["distance"]),
            "stroke_weight": size(0.12, 0.8, "", "how much each stroke's evidence counts", True),
            "openness": size(0.003, 1.5, "/s", "rate of adopting a hand unprompted", asked),
            "fade_time": size(30, 0.7, "s", "how long an adopted hand stays", varies["wait"]),
            "learning_rate": size(4, 1.0, "/s", "of the visual precisions; 0 blocks it", False),
            "drift_share": Parameter(
                Beta(2.0, 6.0), "", "share of the gap closed by a full illusion", 0.2, not measured
            ),
            "drift_time": size(10, 0.7, "s", "lag of the felt position", False),
            "drift_sd": size(2, 1.0, "cm", "scatter of the drift", measured),
            "lapse": lapse(fixed=not asked),
        },
        inputs=INPUTS,
        responses={name: responses[name] for name in answered},
        predict=observer.predict,
        derive=observer.derive,
        explain=observer.explain,
        time_unit="s",
        quantities={
            "onset": Quantity(
                "s", f"until ownership passes ½ at the default inputs, up to {STROKED}"
            ),
            "fading": Quantity(
                "s", f"from the end of that until it is below ½, up to {WATCHED - STROKED}"
            ),
        },
        caveats=tuple(CAVEATS[name] for name in shown if shown[name]),
        notes=(note,) if unseen and ("same" in table or "drift" in table) else (),
    )


def course(
    values: Values, design: Design, steps: int, further: Sequence[Hand] = ()
) -> tuple[list[Array], Array]:
    """The belief in each hand, the real one first, and the drift: each is seconds × rows."""
    none = jnp.zeros_like(design["delay"])
    hands = [Hand(0.0), Hand(design["distance"], design["delay"]), *further]  # type: ignore[arg-type]
    added = (design["visual_noise"] / 1000) ** 2
    hidden = SEEN_SD * (COVERED_SD / SEEN_SD) ** design["covered"]
    noises = hidden**2 + added, SEEN_SD**2 + added  # on the real hand, and on any rubber one
    learning = Learning(values["learning_rate"], prior_mean=-2 * math.log(SEEN_SD))
    transition = _transition(values, len(hands))
    pace = 1 - jnp.exp(-1 / values["drift_time"])

    def second(state: Any, time: Any) -> tuple[Any, Any]:
        belief, drift, log_precisions = state
        pairs = zip(log_precisions, noises, strict=True)
        real, rubber = (learn(old, noise, 1.0, learning) for old, noise in pairs)
        # A response within a second is interpolated, which already shortens that second.
        before_response = jnp.clip(design["duration"] + design["wait"] - time, 1e-9, 1)
        strokes = (
            design["stroke_rate"] * jnp.clip(design["duration"] - time, 0, 1) / before_response
        )
        own, *others = (_fit(values, hand, rubber if i else real) for i, hand in enumerate(hands))
        gains = [values["stroke_weight"] * strokes * (other - own) for other in others]
        emission = [1.0, *(jnp.exp(jnp.minimum(gain, 100)) for gain in gains)]
        belief = filter_step(belief, transition, emission)
        pull = sum(p * hand.distance for p, hand in zip(belief, hands, strict=True))
        drift += pace * (values["drift_share"] * pull - drift)
        return (belief, drift, (real, rubber)), state[:2]

    start = (
        [none + 1, *[none] * (len(hands) - 1)],
        none,
        (jnp.full_like(noises[0], learning.prior_mean),) * 2,
    )
    return jax.lax.scan(second, start, np.arange(steps + 1.0))[1]


def _fit(values: Values, hand: Hand, log_precision: Array) -> Array:
    """The log density of a stroke's mismatch in time and place, if this hand is mine."""
    seen = jnp.exp(-log_precision)
    timing = (values["time_sd"] / 1000) ** 2 + seen
    place = values["place_sd"] ** 2 + BRUSH_SPEED**2 * seen
    mismatch = (hand.delay / 1000) ** 2 / timing + hand.distance**2 / place
    return -(mismatch + jnp.log(timing * place)) / 2


def _transition(values: Values, hands: int) -> list[list[Any]]:
    """In one second, a rubber hand may be adopted, or given up for the real one."""
    adopt, keep = 1 - jnp.exp(-values["openness"]), jnp.exp(-1 / values["fade_time"])
    rubber = range(1, hands)
    real = [1 - adopt, *(adopt / len(rubber) for _ in rubber)]
    return [real, *([1 - keep, *(keep * (i == j) for j in rubber)] for i in rubber)]


@dataclass(frozen=True)
class Observer:
    """The model's functions for some further hands, and trials of up to `steps` seconds."""

    further: tuple[Hand, ...]
    steps: int
    one_view: bool  # whether the hands are seen equally well in every row

    def predict(self, values: Values, design: Design) -> dict[str, Distribution]:
        # Then the precisions, which are most of the work, need learning only once.
        view = {name: design[name][0] if self.one_view else design[name] for name in VIEW}
        beliefs, drift = course(values, {**design, **view}, self.steps, self.further)
        asked = design["duration"] + design["wait"]
        nearness = jnp.maximum(0, 1 - jnp.abs(asked - np.arange(self.steps + 1)[:, None]))
        # A model built for one table may be given another, with longer trials or other views.
        alike = jnp.array([design[name] == view[name] for name in VIEW]).all(0)
        nearness = jnp.where(alike & (asked <= self.steps), nearness, jnp.nan)
        return {
            "same": answer(values, (beliefs[1] * nearness).sum(0)),
            "drift": Normal((drift * nearness).sum(0), values["drift_sd"]),
        }

    def derive(self, values: Values, design: Design) -> dict[str, Array]:
        usual = {name: jnp.array(column.default, float) for name, column in INPUTS.items()}
        owned = 1 - course(values, usual, WATCHED, self.further)[0][0]
        return {
            "onset": _first_time(owned[: STROKED + 1] - 0.5),
            "fading": _first_time(0.5 - owned[STROKED:]),
        }

    def explain(self, values: Values, design: Design) -> dict[str, Array]:
        beliefs, drift = course(values, design, self.steps, self.further)
        names = ["real hand", "rubber hand", *(f"rubber hand {i}" for i in range(2, len(beliefs)))]
        owned = {f"P({name} is mine)": p.T for name, p in zip(names, beliefs, strict=True)}
        return {"time": jnp.arange(self.steps + 1.0), **owned, "drift (cm)": drift.T}


_observer = lru_cache(Observer)  # JAX compiles anew for the methods of a new object.

CAVEATS = {
    "onset": Caveat(
        "onset",
        f"may have no illusion within {STROKED} s, so the onset is a lower bound",
        lambda found: found["onset"] == STROKED,
        "upper",
    ),
    "fading": Caveat(
        "fading",
        "the illusion may not fade, so the fading time is a lower bound",
        lambda found: found["fading"] == WATCHED - STROKED,
        "upper",
    ),
}


def _first_time(excess: Array) -> Array:
    """When a series, a value a second, first reaches 0; or its end if it never does."""
    first = jnp.argmax(excess >= 0)
    between = first - excess[first] / (excess[first] - excess[first - 1])
    return jnp.where((excess >= 0).any(), jnp.where(first == 0, 0, between), len(excess) - 1)


def _column(table: pd.DataFrame, name: str) -> np.ndarray:
    """An input's distinct values, or its default."""
    column = find(table, name)
    values = numbers(table, column) if column else np.zeros(0)
    distinct = np.unique(values[~np.isnan(values)])
    return distinct if len(distinct) else np.array([INPUTS[name].default], float)


def _checked(hands: Sequence[Hand]) -> tuple[Hand, ...]:
    try:
        further = tuple(Hand(*map(float, hand)) for hand in hands if not isinstance(hand, str))
        if len(further) == len(hands) and np.isfinite(further).all():
            return further
    except (TypeError, ValueError):
        pass
    raise InputError(f"Each further hand is a Hand(distance, delay) in cm and ms, not {hands!r}.")
