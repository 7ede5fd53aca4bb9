"""All that the agent makes of one recording of any length, as a table."""

from collections import Counter
from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from bodyself.agent.evidence import Tracker
from bodyself.agent.hypotheses import Hypotheses
from bodyself.errors import InputError
from bodyself.runtime.scope import in_scope
from bodyself.tracking.rules import Rule, advance, first_belief

CHUNK = 320  # steps a call, so that one compiled program serves every length


@in_scope
def trace(
    hypotheses: Hypotheses, rule: Rule, times: np.ndarray, signals: np.ndarray
) -> pd.DataFrame:
    """A row for each time but the first, given rising `times` and times × signals."""
    header, count = _header(hypotheses, isinstance(rule, Tracker)), len(times) - 1
    samples = np.column_stack([signals[1:], np.diff(times)])
    samples = np.pad(samples, [(0, -count % CHUNK), (0, 0)], "edge")
    belief, rule = first_belief(rule), jax.device_put(rule)
    values = np.empty((len(samples), len(header)))
    for start in range(0, count, CHUNK):
        belief, values[start : start + CHUNK] = _rows(rule, belief, samples[start : start + CHUNK])
    table = pd.DataFrame(values[:count, 1:], columns=header[1:], copy=False)
    selected = pd.Categorical.from_codes(values[:count, 0].astype(np.int8), [*hypotheses.names])
    table.insert(0, "selected", selected)
    table.insert(0, "time", times[1:])
    return table


def _header(own: Hypotheses, evidence: bool) -> list[str]:
    """The names of the columns of `_rows`."""
    lambdas = [f"lambda_{signal}" for signal in own.signals]
    header = ["selected", *own.states, *(f"sd_{x}" for x in own.states), *lambdas, "free_energy"]
    if evidence:
        outputs = own.outputs.names if own.outputs else ()
        header += [*outputs, *(f"sd_{x}" for x in outputs)]
        header += [f"correlation_{x}_{y}" for x, y in combinations(outputs, 2)]
        header += [*(f"latency_{x}" for x in own.late), *(f"outlier_{x}" for x in own.signals)]
    each = ["weight", "uncertainty", *own.states, *lambdas, "free_energy"]
    header += [f"{quantity}_{name}" for name in own.names for quantity in each]
    [(column, count)] = Counter([*header, "time"]).most_common(1)
    if count > 1:
        raise InputError(
            f"Two columns of the trace would be called {column!r}. Rename a state or a hypothesis."
        )
    return header


@jax.jit
def _rows(rule: Rule, belief: Array, samples: Array) -> tuple[Array, Array]:
    belief, run = advance(rule, belief, samples)
    columns = [run["selected"], run["state"], _sds(run["covariance"])]
    columns += [run["log_precision"], run["free_energy"]]
    if isinstance(rule, Tracker):
        sds = _sds(run["output_covariance"])
        first, second = np.triu_indices(sds.shape[1], 1)
        correlations = run["output_covariance"][:, first, second] / (
            sds[:, first] * sds[:, second] + 1e-300
        )
        columns += [run["outputs"], sds, correlations, run["latency"], run["outlier"]]
    parts = ("weights", "uncertainties", "states", "log_precisions", "free_energies")
    columns += [run[part][:, h] for h in range(run["weights"].shape[1]) for part in parts]
    return belief, jnp.column_stack(columns)


def _sds(covariances: Array) -> Array:
    return jnp.sqrt(jnp.abs(jnp.diagonal(covariances, axis1=1, axis2=2)))
