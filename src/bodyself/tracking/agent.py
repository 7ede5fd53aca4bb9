"""The agent on a live stream of signals, for robots and virtual reality."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from bodyself.agent.hypotheses import Hypotheses, rubber_hand
from bodyself.agent.perception import Mind, perceive
from bodyself.agent.settings import agent_settings
from bodyself.errors import InputError, unknown
from bodyself.kernels.precision import Belief
from bodyself.runtime.scope import in_scope


@dataclass(frozen=True, slots=True)
class Estimate:
    """What the agent makes of the latest signals.

    The first five belong to the selected hypothesis, or to the average if the selection is
    `average`. The others have a first axis with an entry for each hypothesis.
    """

    selected: str
    state: np.ndarray
    covariance: np.ndarray
    log_precision: np.ndarray
    free_energy: float
    weights: np.ndarray
    uncertainties: np.ndarray
    states: np.ndarray
    log_precisions: np.ndarray
    free_energies: np.ndarray


class Agent:
    """Estimates a state, and how far each signal can be trusted, under competing hypotheses.

    `hypotheses` are the paper's unless given, as `Hypotheses` or as a matrix for each name.
    `settings` are those of `Settings`. The work of compiling is done here, not in the first step,
    and the agent keeps nothing but its current belief.
    """

    @in_scope
    def __init__(
        self, hypotheses: Hypotheses | Mapping[str, ArrayLike] | None = None, **settings: Any
    ) -> None:
        given = rubber_hand() if hypotheses is None else hypotheses
        self.hypotheses = given if isinstance(given, Hypotheses) else Hypotheses.of(given)
        self.settings, _ = agent_settings(settings, self.hypotheses.signals)
        mind = Mind.of(self.hypotheses, self.settings)

        # Each array that crosses to or from compiled code costs more than the arithmetic does,
        # so there is one each way. The new belief leads the result.
        start, sample = mind.first_belief(1), np.zeros((len(self.hypotheses.signals), 1))
        belief, percept = jax.eval_shape(perceive, mind, start, sample, 1.0)
        inputs, outputs = _places([*start, sample, np.ones(())]), _places([*belief, *percept])

        def step(packed: Array) -> Array:
            state, log_precision, signals, dt = (packed[at].reshape(shape) for at, shape in inputs)
            belief, percept = perceive(mind, Belief(state, log_precision), signals, dt)
            return jnp.concatenate([part.ravel() for part in (*belief, *percept)])

        self._start = np.concatenate([part.ravel() for part in (*start, sample, np.ones(1))])
        self._step = jax.jit(step)
        self._step(self._start)
        self._kept = outputs[1][0].stop
        self._places = [(at, shape[:-1]) for at, shape in outputs[2:]]
        self.reset()

    def reset(self) -> None:
        """Forget everything."""
        self._packed = self._start.copy()

    @in_scope
    def step(self, signals: ArrayLike | Mapping[str, float], dt: float) -> Estimate:
        """Take in one value for each signal, `dt` seconds after the last.

        A signal that is NaN, infinite, None or absent from a dictionary is skipped.
        """
        if not (isinstance(dt, float | int | np.number) and 0 < dt < math.inf):
            raise InputError(f"The time step dt must be a number of seconds above 0, not {dt!r}.")
        self._packed[self._kept : -1], self._packed[-1] = self._sample(signals), dt
        pending = self._step(self._packed)
        for _ in range(1000):  # Going to sleep and waking would take longer than the step does.
            if pending.is_ready():
                break
        result = np.asarray(pending)
        self._packed[: self._kept] = result[: self._kept]
        selected, state, covariance, log_precision, energy, *each = (
            result[at].reshape(shape) for at, shape in self._places
        )
        name = self.hypotheses.names[int(selected)]
        return Estimate(name, state, covariance, log_precision, float(energy), *(x.T for x in each))

    def _sample(self, signals: Any) -> np.ndarray:
        names = self.hypotheses.signals
        if not isinstance(signals, np.ndarray) and hasattr(signals, "keys"):
            for name in set(signals.keys()) - set(names):
                raise unknown("signal", str(name), names)
            signals = [signals.get(name) for name in names]
        try:
            return np.asarray(signals, float).reshape(len(names))
        except (TypeError, ValueError):
            raise InputError(
                f"The signals must be {len(names)} numbers ({', '.join(names)}), not {signals!r}."
            ) from None


def _places(arrays: Sequence[Any]) -> list[tuple[slice, tuple[int, ...]]]:
    """Where each array lies when all are laid end to end, and its shape."""
    stops = np.cumsum([array.size for array in arrays]).tolist()
    return [(slice(stop - x.size, stop), x.shape) for stop, x in zip(stops, arrays, strict=True)]
