"""How states move. A filter's vector holds the states, then their derivatives, then latencies.

The highest derivative is a random walk, whose variance a second is the state's `motion`. Any known
dynamics add to the states' rates of change.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import factorial

from bodyself.agent.functions import applied

LATENCY, LATENCY_SD, LONGEST_LATENCY = 0.05, 0.05, 0.25  # seconds: the prior, and a bound
LATENCY_DRIFT = 2e-6  # its variance a second


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Motion:
    dynamics: Any
    states: int = jax.tree.static()
    order: int = jax.tree.static()  # 1 for the states alone, 2 with velocities, and so on
    latencies: int = jax.tree.static()

    @property
    def size(self) -> int:
        """Of the vector without its latencies."""
        return self.states * self.order

    def first(self, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance before any signal."""
        mean = np.append(np.pad(start, (0, self.size - self.states)), [LATENCY] * self.latencies)
        variances = np.pad(np.full(self.states, 1e40), (0, self.size - self.states))
        return mean, np.diag(np.append(variances, [LATENCY_SD**2] * self.latencies))

    def at(self, vector: Array, time: Any, derivative: int = 0) -> Array:
        """The states, or a derivative of theirs, so much later."""
        rows = vector[: self.size].reshape(self.order, self.states)
        moved = rows[-1]
        for k in range(self.order - 1, derivative, -1):
            moved = rows[k - 1] + moved * (time / (k - derivative))
        if derivative or self.dynamics is None:
            return moved
        slopes = [applied(self.dynamics, rows[0])]  # Runge and Kutta's four
        for share in (0.5, 0.5, 1):
            slopes.append(applied(self.dynamics, rows[0] + share * time * slopes[-1]))
        return moved + time * (slopes[0] + 2 * slopes[1] + 2 * slopes[2] + slopes[3]) / 6

    def predicted(self, mean: Array, covariance: Array, motion: Array, dt: Array) -> Any:
        def advanced(vector: Array) -> Array:
            parts = [self.at(vector, dt, k) for k in range(self.order)]
            return jnp.concatenate([*parts, vector[self.size :]])

        transition = jax.jacfwd(advanced)(mean)
        below = self.spread(np.arange(self.order)[::-1, None] + np.zeros(self.states))
        integrals = (below[:, None] + below + 1) * np.outer(factorial(below), factorial(below))
        sds = jnp.sqrt(self.spread(motion, LATENCY_DRIFT)) * dt ** (below + 0.5)
        noise = sds[:, None] * sds * (self.same_state / integrals)
        return advanced(mean), transition @ covariance @ transition.T + noise

    def unforeseen(self, motion: Array, time: Array) -> Array:
        """The variance that each state's random walk adds over a time."""
        power = 2 * self.order - 1
        return motion * time**power / (power * factorial(self.order - 1) ** 2)

    def seen_through_dynamics(self, mean: Array, seen: Array, time: Array) -> Array:
        """How sharply each state shows: in a signal, or else in the states that it drives."""
        if self.dynamics is not None:
            drives = jax.jacfwd(partial(applied, self.dynamics))(mean[: self.states]) * time
            for _ in range(self.states - 1):
                seen = jnp.where(seen > 0, seen, seen @ drives**2)
        return seen

    def spread(self, values: Any, of_latencies: Any = 0) -> Any:
        """A value for each state, or for each of its derivatives too, along the whole vector."""
        numbers = np if isinstance(values, np.ndarray) else jnp
        each = numbers.broadcast_to(values, (self.order, self.states)).ravel()
        return numbers.concatenate([each, numbers.full(self.latencies, of_latencies, each.dtype)])

    @property
    def same_state(self) -> np.ndarray:
        owner = np.append(np.arange(self.size) % self.states, -1 - np.arange(self.latencies))
        return owner[:, None] == owner
