"""The paper's rule or selection by evidence, as the settings say; and either one, compiled."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from bodyself.agent.evidence import EvidenceSettings, Tracker
from bodyself.agent.hypotheses import Hypotheses
from bodyself.agent.perception import SELECTIONS, Mind
from bodyself.agent.settings import NAMES, agent_settings, by_signal
from bodyself.errors import InputError, unknown
from bodyself.options import finite

Rule = Mind | Tracker
OF_THE_HANDS = ("distance", "alpha")  # These shape the paper's pair, for `track`.
OF_EVIDENCE = [field.name for field in fields(EvidenceSettings)]


def rule_for(hypotheses: Hypotheses, given: Mapping[str, Any], papers: bool) -> Rule:
    """`papers` says whether they are the paper's pair, and so have its rule by default."""
    given = dict(given)
    selection = str(given.pop("selection", "least" if papers else "evidence")).casefold()
    named = {str(key).partition("[")[0] for key in given}
    if selection not in (*SELECTIONS, "evidence"):
        raise unknown("selection", selection, [*SELECTIONS, "evidence"])
    own, others, other = OF_EVIDENCE, NAMES, "least"
    if selection != "evidence":
        own, others, other = list(NAMES), tuple(OF_EVIDENCE), "evidence"
    for name in sorted(named - set(own)):
        if name in others:
            raise InputError(f"The setting {name} needs selection={other}, and not {selection}.")
        raise unknown("setting", name, [*own, *OF_THE_HANDS * papers])
    if selection != "evidence":
        if any(map(callable, hypotheses.mappings)) or _more_than_matrices(hypotheses):
            raise InputError(
                f"selection={selection} is the paper's rule, which takes matrices alone: no "
                "functions, start, dynamics, latencies or outputs."
            )
        settings, _ = agent_settings(given | {"selection": selection}, hypotheses.signals)
        return Mind.of(hypotheses, settings, 2 if papers else None)
    moving = {key: given.pop(key) for key in list(given) if str(key).startswith("motion")}
    values = by_signal(given, hypotheses.signals, {"noise": 0})
    values |= by_signal(moving, hypotheses.states, {"motion": 0})
    values = {name: finite(name, x) if isinstance(x, str) else x for name, x in values.items()}
    return Tracker.of(hypotheses, EvidenceSettings(**values))


def _more_than_matrices(own: Hypotheses) -> bool:
    return bool(own.late or own.outputs or own.dynamics is not None or own.start.any())


def first_belief(rule: Rule) -> np.ndarray:
    """As one array, since each that crosses to or from compiled code costs more than a step."""
    return np.concatenate([np.ravel(x) for x in jax.tree.leaves(rule.first)])


def advance(rule: Rule, belief: Array, samples: Array) -> tuple[Array, dict[str, Array]]:
    """The last belief and every percept, for rows that hold the signals and then dt."""

    def step(belief: Any, sample: Array) -> Any:
        return rule.step(belief, sample[:-1], sample[-1])

    last, percepts = jax.lax.scan(step, ravel_pytree(rule.first)[1](belief), samples)
    return jnp.concatenate([x.ravel() for x in jax.tree.leaves(last)]), percepts
