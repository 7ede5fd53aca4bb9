"""One hypothesis's extended Kalman filter, which learns its own noises. Ours.

A reading has one of two causes: the states, or an outlier of any size. The precisions of the
signals, and of the states' motion, are learned by Eq 7 of Novický et al.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from bodyself.agent.habits import Habits
from bodyself.agent.motion import LONGEST_LATENCY, Motion
from bodyself.kernels.precision import Learning, learn

# Tuned on simulated arms, for honest regions and few false changes of mind.
RANGE = 30  # jitters: how far a signal is taken to roam
VAGUE = 3  # times its signals' range: the SD of a state that is not known
PACE = 0.5  # seconds, or 15 steps if that is more, in which such a state may move that far
SIZES = 6.0  # e-folds over which an outlier's size is spread
AGAIN = 0.2  # the prior probability of an outlier after one
ADAPTING = 0.2  # how far motion is learned over a filter's memory
JUMPED = 3.5  # the squared run of about five outliers of one sign, in all that shows a state
SLOWEST = 0.003  # share of a variance that a reading removes, below which motion is not lowered


class Filter(NamedTuple):
    mean: Any
    covariance: Any
    log_precision: Any  # λ of each signal
    outlier: Any  # the probability that each signal's last reading was one
    log_motion: Any
    run: Any  # each state's recent corrections, summed and standardised
    reach: Any  # how far each state would move over its signals' range
    last_seen: Any  # where it was when they last showed it


class Reading(NamedTuple):
    """For each signal: the error of its prediction, and that prediction's slopes."""

    error: Any
    slopes: Any
    present: Any
    variance: Any
    unforeseen: Any  # the variance of how the states moved while it was on its way


def predicted(own: Filter, motion: Motion, variances: Array, dt: Array) -> Filter:
    """A state that has become vague is put where it was last seen, before its guess runs away."""
    mean, covariance = motion.predicted(own.mean, own.covariance, variances, dt)
    vague = _vague(covariance, own.reach)
    resting = jnp.pad(own.last_seen, (0, len(mean) - motion.states))
    return own._replace(mean=jnp.where(motion.spread(vague), resting, mean), covariance=covariance)


def _vague(covariance: Array, reach: Array) -> Array:
    return covariance.diagonal()[: len(reach)] > (2 * VAGUE * reach) ** 2


def reacquired(own: Filter, motion: Motion, read: Reading, habits: Habits, dt: Array) -> Filter:
    """A state that has long been unseen, or has jumped, starts afresh at its signals' scale."""
    ranges = read.error**2 + RANGE**2 * jnp.exp(2 * habits.log_jitter)
    seen = (read.slopes[:, : motion.states] ** 2 * (read.present / ranges)[:, None]).sum(0)
    pace, orders = jnp.maximum(PACE, 15 * dt), np.arange(motion.order)[:, None]
    seen = motion.seen_through_dynamics(own.mean, seen, pace)
    reach = jnp.where(seen > 0, jax.lax.rsqrt(seen), own.reach)
    vague = _vague(own.covariance, jnp.minimum(reach, own.reach)) & (reach > 0)
    kept, variance = 1.0 - motion.spread(vague), (VAGUE * reach) ** 2
    fresh = motion.spread(variance / pace ** (2 * orders)) * (1 - kept)
    fastest = jnp.log(variance / pace ** (2 * motion.order - 1))
    return own._replace(
        mean=own.mean * (1 - motion.spread(vague * (orders > 0))),
        covariance=own.covariance * kept * kept[:, None] + fresh * np.eye(len(kept)),
        log_motion=jnp.where(vague, jnp.minimum(own.log_motion, fastest), own.log_motion),
        reach=reach,
        last_seen=jnp.where(seen > 0, own.mean[: motion.states], own.last_seen),
    )


def corrected(
    own: Filter, motion: Motion, read: Reading, outliers: Array, rates: Array
) -> tuple[Filter, Array]:
    """After each signal in turn; and ln P(signals). `rates` are k·Δt for each precision."""
    top = slice(motion.size - motion.states, motion.size)

    def take(carried: Any, each: tuple[Reading, Array]) -> tuple[Any, Any]:
        change, covariance, prior = carried
        (error, slopes, present, noise, unforeseen), was_outlier = each
        error, shared = error - (slopes * change).sum(), (covariance * slopes[:, None]).sum(0)
        variance = jnp.maximum((slopes * shared).sum(), 0) + unforeseen + noise
        prior = jnp.maximum(prior, AGAIN * was_outlier)
        z = error * jax.lax.rsqrt(variance)
        usual = (1 - prior) * jnp.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        wild = prior * jax.lax.rsqrt(z**2 + 9) / (2 * SIZES)
        outlier = present * wild / (usual + wild + 1e-300)
        weight, gain = present - outlier, shared / jnp.sqrt(variance)
        taken = jnp.where(weight > 0, z, 0)
        shrinking = weight * (1 - outlier * taken**2)
        covariance -= shrinking * gain * gain[:, None]
        # Signals of one device fail together.
        prior = jnp.maximum(prior, outlier / 2)
        log_density = (
            jnp.where(prior > 0, jnp.log(usual + wild), -(z**2 + np.log(2 * np.pi)) / 2)
            - jnp.log(variance) / 2
        )
        share, lost = noise / variance, outlier * was_outlier
        residual = jnp.minimum(share * z**2, 1e6) + 1 - share  # expected, squared and standardised
        pull = weight * taken + lost * jnp.sign(z)
        found = jnp.where(present, log_density, 0), outlier, residual, weight + lost, lost, pull
        return (change + weight * taken * gain, covariance, prior), (jnp.array(found), gain[top])

    start = 0 * own.mean, own.covariance, outliers
    (change, covariance, _), (found, gains) = jax.lax.scan(
        take, start, (read, own.outlier), unroll=8
    )
    log_density, outlier, residual, counted, lost, pull = found.T
    mean = own.mean + change
    mean = jnp.where(np.arange(len(mean)) < motion.size, mean, mean.clip(0, LONGEST_LATENCY))
    own = _motion_learned(
        own, own.covariance.diagonal()[top], gains * read.present[:, None], pull, lost
    )
    return own._replace(
        mean=mean,
        covariance=(covariance + covariance.T) / 2,
        log_precision=own.log_precision + _learned(residual, rates * counted),
        outlier=jnp.where(read.present, outlier, own.outlier),
    ), log_density.sum()


def _motion_learned(own: Filter, variance: Array, gains: Array, pull: Array, lost: Array) -> Filter:
    """Corrections that keep one sign show more motion than expected, and alternating ones less.

    The clock is the share of a state's variance that the readings remove. It runs fast while they
    are outliers again and again.
    """
    removed = (gains**2).sum(0) + 1e-300
    correction = (gains * pull[:, None]).sum(0) * jax.lax.rsqrt(removed)
    share = removed / (variance + removed)
    astray = (gains**2 * lost[:, None]).sum(0) / removed * (share > 1e-9)
    elapsed = jnp.maximum(share, astray / 3)
    kept = jnp.exp(-elapsed)
    run = kept * own.run + jnp.sqrt(1 - kept**2) * correction
    rise = -_learned(run**2, ADAPTING * elapsed + astray)
    rise = jnp.where(share < SLOWEST, jnp.maximum(rise, 0), rise)
    jumped = (astray > 0.9) & (run**2 > JUMPED)
    reach = jnp.where(jumped, 0, own.reach)  # Any variance then counts as vague.
    return own._replace(run=run * ~jumped, log_motion=own.log_motion + rise, reach=reach)


def _learned(squared_error: Array, time: Array) -> Array:
    """The change in a log precision, for an error in units of its SD, under a flat prior."""
    return learn(jnp.zeros(()), squared_error, time, Learning(1.0, 0.0, 1e-9))
