"""`touch-hmm` step by step in plain NumPy, sharing no code with the package.

Each parameter may be an array of draws, which then is the last axis of every result.
"""

import numpy as np
from scipy import stats
from scipy.special import expit, logit, logsumexp

CAUSES = ("internal", "external", "none")
STRETCHES = {
    "internal_to_internal": (stats.beta(1, 2), 1.5),
    "external_to_internal": (stats.beta(1, 2), 2.5),
    "none_to_internal": (stats.beta(1, 2), 1.5),
    "internal_external_share": (stats.uniform(), 2.0),
    "external_external_share": (stats.uniform(), 4.0),
    "none_external_share": (stats.uniform(), 4.0),
}


def smoothed(values, probe_hz, texture_hz, own=1.0):
    """P(cause | the whole trial) by forward-backward: steps × causes × draws."""
    sigma = np.atleast_1d(values["sigma"])
    transition = np.empty((3, 3, len(sigma)))
    for i, cause in enumerate(CAUSES):
        inward, share = values[f"{cause}_to_internal"], values[f"{cause}_external_share"]
        for j, p in enumerate([inward, (1 - inward) * share, (1 - inward) * (1 - share)]):
            transition[i, j] = p
    kept = np.array([[texture_hz > 0], [1], [1]])
    transition *= kept
    transition /= transition.sum(1, keepdims=True)

    bins = np.arange(101)[:, None]
    internal = np.exp(-((bins - round(texture_hz / 4)) ** 2) / (2 * sigma**2))
    none = stats.norm.pdf(bins, 0, 2)
    tables = internal / internal.sum(0), np.full(bins.shape, 1 / 101), none / none.sum()

    def emission(hz, weight=1.0):
        inward, outward, nothing = (table[round(hz / 4)] for table in tables)
        return np.array(np.broadcast_arrays(weight * inward, outward, nothing))

    quiet = [emission(0)]
    seen = 10 * quiet + 5 * [emission(probe_hz, own)] + 15 * quiet + 20 * [emission(texture_hz)]
    forward, backward = [kept * seen[0]], [np.ones_like(seen[0])]
    for ahead, behind in zip(seen[1:], seen[:0:-1], strict=True):
        forward.append(np.einsum("in,ijn->jn", forward[-1], transition) * ahead)
        backward.append(np.einsum("ijn,jn->in", transition, behind * backward[-1]))
    joint = np.array(forward) * np.array(backward[::-1])
    return joint / joint.sum(1, keepdims=True)


def beliefs(values, probe_hz, texture_hz, intensity=None, missed=None):
    """The same, over the probes of an intensity that do and do not reach the chain."""
    if intensity is None:
        return smoothed(values, probe_hz, texture_hz)
    missed = smoothed(values, 0, texture_hz) if missed is None else missed
    if probe_hz == 0 or intensity == 0:
        return missed
    reached = stats.norm.cdf(np.log(intensity / values["sensitivity"]) / values["spread"])
    felt = smoothed(values, probe_hz, texture_hz, np.exp(-intensity / values["own_intensity"]))
    return reached * felt + (1 - reached) * missed


def external(values, design):
    """p for each row of a design: rows × draws."""
    rows = design.filter(["probe_hz", "texture_hz", "intensity"]).to_dict("records")
    missed = {
        hz: smoothed(values, 0, hz) for hz in set(design["texture_hz"]) if "intensity" in design
    }
    each = (beliefs(values, **row, missed=missed.get(row["texture_hz"])) for row in rows)
    return np.array([trial[10:15, 1].mean(0) for trial in each])


def prior(draws, seed, middle=1.0):
    random = np.random.default_rng(seed)
    values = {f"{cause}_to_internal": random.beta(1, 2, draws) for cause in CAUSES}
    values |= {f"{cause}_external_share": random.random(draws) for cause in CAUSES}
    scales = {"sigma": (20, 0.7), "spread": (0.5, 0.7)}
    scales |= {"sensitivity": (middle, 1), "own_intensity": (middle, 1)}
    return values | {x: random.lognormal(np.log(m), sd, draws) for x, (m, sd) in scales.items()}


def stretched(values):
    """Prior draws of the transitions moved towards 0 and 1, and the weights that undo that."""
    values, weight = dict(values), 1.0
    for name, (marginal, stretch) in STRETCHES.items():
        odds = stretch * logit(marginal.cdf(values[name]))
        weight *= stats.logistic.pdf(odds) / stats.logistic.pdf(odds, scale=stretch)
        values[name] = np.clip(marginal.ppf(expit(odds)), 1e-12, 1 - 1e-12)
    return values, weight


def log_evidence(design, yes, blocks, middle=1.0, stretch=False):
    """ln of the mean likelihood of prior draws, and its standard error, for each row of `yes`.

    The lapse is integrated by quadrature, since odd participants need its far tail. The oddest
    also need transitions so near 0 or 1 that the prior all but never draws them: `stretch` does.
    """
    nodes, weights = np.polynomial.legendre.leggauss(40)
    lapses = (nodes + 1) / 2
    weights = weights / 2 * stats.beta.pdf(lapses, 1, 19)
    no = design["trials"].to_numpy() - yes
    likelihoods = []
    for block in range(blocks):
        values = prior(2000, block, middle)
        values, weight = stretched(values) if stretch else (values, 1.0)
        p = np.clip(external(values, design), 0, 1)
        rates = [lapse / 2 + (1 - lapse) * p for lapse in lapses]
        logs = [yes @ np.log(rate) + no @ np.log1p(-rate) for rate in rates]
        likelihoods.append(logsumexp(logs, axis=0, b=weights[:, None, None] * weight))
    likelihoods = np.exp(np.hstack(likelihoods))
    mean = likelihoods.mean(1)
    return np.log(mean), likelihoods.std(1) / mean / np.sqrt(likelihoods.shape[1])
