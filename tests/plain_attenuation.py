"""The method of Eckert et al. in plain NumPy and SciPy, a step at a time and without bodyself.

A point holds logits in the order of the models' parameters; that of touch ends with ln sigma.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, rel_entr

TOUCH_BOUNDS = [(-3, 3)] * 6 + [(0, np.log(100))]


def divergence(p, q):
    return (rel_entr(p, q) + rel_entr(1 - p, 1 - q)).sum()


def rates(rows):
    trials = rows["trials"].to_numpy()
    return np.clip(rows["detected"].to_numpy() / trials, 1 / (2 * trials), 1 - 1 / (2 * trials))


def forward(start, transition, emissions):
    """The filtered beliefs and the log likelihood, for emissions as steps × trials × states."""
    beliefs, total = [], 0
    for emission in emissions:
        joint = (beliefs[-1] @ transition if beliefs else start) * emission
        evidence = joint.sum(-1, keepdims=True)
        beliefs.append(joint / evidence)
        total = total + np.log(evidence[..., 0])
    return np.array(beliefs), total


def touch_cost(point, probes, textures, observed, stretch=1):
    internal, share = expit(point[:6]).reshape(3, 2).T
    transition = np.column_stack([internal, (1 - internal) * share, (1 - internal) * (1 - share)])
    seen = np.zeros((50 * stretch, len(probes)))
    during = slice(10 * stretch, 15 * stretch)
    seen[during], seen[30 * stretch :] = probes / 4, textures / 4

    def bell(centre, sd):
        total = np.exp(-((np.arange(101)[:, None] - centre) ** 2) / (2 * sd**2)).sum(0)
        return np.exp(-((seen - centre) ** 2) / (2 * sd**2)) / total

    emissions = np.dstack([bell(textures / 4, np.exp(point[6])), 0 * seen + 1 / 101, bell(0, 2)])
    beliefs, _ = forward(np.ones(3) / 3, transition, emissions)
    for step in reversed(range(len(seen) - 1)):
        beliefs[step] *= (beliefs[step + 1] / (beliefs[step] @ transition)) @ transition.T
    external = np.clip(beliefs[during, :, 1].mean(0), 1e-12, 1 - 1e-12)
    ends = beliefs[5 * stretch, :, 2] * beliefs[40 * stretch, :, 0]
    return divergence(observed, external) - np.log(ends).sum()


def delay_cost(point, delays, observed, stretch=1):
    p = expit(point)
    emission = np.array([p[6:], 1 - p[6:]])
    below, fraction = np.divmod(delays * stretch / 10, 1)
    turns = 20 * stretch + np.concatenate([[0], below, below + 1])
    signals = emission[(np.arange(80 * stretch)[:, None] >= turns).astype(int)]

    def chain(start, stay, back, emissions):
        transition = np.array([[stay, 1 - stay], [back, 1 - back]])
        return forward(np.array([start, 1 - start]), transition, emissions)[1]

    alone, common = chain(*p[3:6], signals), chain(*p[:3], signals[:, :1] * signals[:, 1:])
    shorter, longer = np.split(alone[0] + alone[1:] - common, 2)
    return divergence(expit((1 - fraction) * shorter + fraction * longer), observed)


def powell(rows, start):
    """The cost at which one start ends, for one table's rows, with the paper's tolerances."""
    with np.errstate(all="ignore"):
        if "delay" in rows:
            given = rows["delay"].to_numpy(), rates(rows)
            return minimize(delay_cost, start, given, "Powell", tol=1e-8).fun
        given = rows["probe_hz"].to_numpy(), rows["texture_hz"].to_numpy(), rates(rows)
        return minimize(touch_cost, start, given, "Powell", bounds=TOUCH_BOUNDS, tol=1e-12).fun
