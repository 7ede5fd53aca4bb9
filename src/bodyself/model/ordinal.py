"""A normal variable that is reported by the interval in which it falls."""

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import erfc


def interval_shares(cuts: Array) -> Array:
    """A standard normal's mass below, between and above rising `cuts`, along their last axis.

    Each is a difference in the nearer tail, since 1 - Φ rounds to 0 long before Φ underflows.
    """
    ends = [(0, 0)] * (cuts.ndim - 1) + [(1, 1)]
    above = cuts > 0
    tails = jnp.where(above, -1, 1) * erfc(jnp.where(above, cuts, -cuts) / 2**0.5) / 2
    return jnp.diff(jnp.pad(tails, ends)) + jnp.diff(
        jnp.pad(1.0 * above, ends, constant_values=(0, 1))
    )
