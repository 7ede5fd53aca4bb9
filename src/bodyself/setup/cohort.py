"""A study's trials: who gave which responses at which rows of the design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from bodyself.data import answers, find, limits, numbers
from bodyself.data.cells import refuse
from bodyself.data.groups import grouped
from bodyself.data.pooling import Trials
from bodyself.data.roles import COMPLEMENT
from bodyself.errors import InputError
from bodyself.model import Model
from bodyself.setup.prepare import Setup

STIMULUS = "stimulus as read"
TAKEN = {"model", "participant", "parameter", "response", "trials", "status", "family", "table"}
TAKEN |= {"estimate", "lower", "upper", "observed", "predicted", "unit", "kind", "chain", "draw"}
TAKEN |= {"spread", "spread_lower", "spread_upper", "scale", "participants", "rhat"}
TAKEN |= {"effective_draws", "maximum", "pooled", "pooled_lower", "pooled_upper"}


@dataclass(frozen=True)
class Cohort:
    """`tables` labels each table with its participant and `by` levels; `trials` is pooled."""

    tables: pd.DataFrame
    trials: Trials
    notes: list[str]

    @classmethod
    def of(cls, setup: Setup, by: Sequence[str] = ()) -> "Cohort":
        table, models, design = setup.table, setup.models, setup.design
        varied = [column for model in models for column in model.varied.values()]
        for name in {*by, *design, *varied} & TAKEN:
            raise InputError(
                f"The results have their own column {name!r}, so the table's cannot split them. "
                f"Give it another name with --column NAME={name}."
            )
        refuse_different_responses(models)
        number, labels = grouped(table, ["participant", *by])
        trials = table["trials"].to_numpy()
        counts, yes, measured = {}, {}, {}
        for model in models:
            for name, response in model.responses.items():
                if name in counts:
                    continue
                if find(table, name) is None:
                    raise InputError(
                        f"{model.name} explains a response {name}, and the table has only "
                        f"{', '.join(map(str, table.columns))}. "
                        f"Name it with --column {name}=COLUMN."
                    )
                binary = response.kind == "yes/no"
                if name in COMPLEMENT and name in table:  # Reading has decoded and checked these.
                    given = table[name].to_numpy(float)
                else:
                    given = answers(table, name) if binary else numbers(table, name)
                missing = np.isnan(given)
                if binary and not missing.any():
                    counts[name], yes[name] = trials, given
                elif binary:
                    counts[name], yes[name] = trials * ~missing, np.where(missing, 0, given)
                else:
                    problem = f"but {name} is measured, and needs a row for each trial."
                    refuse(table, "trials", (trials > 1) & ~missing, problem)
                    counts[name], measured[name] = 1.0 * ~missing, _filled(given, number)
        keys = {**design, STIMULUS: setup.stimulus}
        pooled = Trials(number, keys, counts, yes, measured).pooled(list(keys), list(counts))
        pooled = _with_complement(pooled)
        _check_size(pooled, labels)
        unanswered = len(table) - np.count_nonzero(reduce(np.maximum, counts.values()))
        wanted = " or ".join(models[0].responses)
        note = f"Rows without {wanted} were left out: {unanswered:,}."
        if not len(pooled.table):
            raise InputError(f"No row of the table has a value of {wanted}.")
        silent = pd.DataFrame({"participant": setup.reading["silent"]}, dtype="str")
        if len(silent):  # They have no trials, but are owed a row that says so.
            silent = silent.merge(labels[by].drop_duplicates(), how="cross") if by else silent
            labels = pd.concat([labels, silent], ignore_index=True)
        return cls(labels, pooled, [note] if unanswered else [])

    def fingerprints(self) -> list[str]:
        """A hash of each table's responses by stimulus, the same whichever models are fitted."""
        pooled = self.trials.pooled([STIMULUS], sorted(self.trials.counts.keys() - {"same"}))
        return [one.fingerprint() for one in pooled.split(len(self.tables))]

    @property
    def inputs(self) -> list[str]:
        """The inputs of all the models, and `cell`."""
        return [name for name in self.trials.design if name != STIMULUS]

    def split(self, inputs: Sequence[str], responses: Sequence[str]) -> list[Trials]:
        """Each table, pooled over everything but these inputs and responses."""
        return self.trials.pooled(inputs, responses).split(len(self.tables))

    def seen_by(self, model: Model) -> list[Trials]:
        """Each table as a model sees it."""
        return seen_by(model, self.trials).split(len(self.tables))


def _with_complement(trials: Trials) -> Trials:
    """Either of `detected` and `same` gives the other."""
    counts, yes = dict(trials.counts), dict(trials.yes)
    for name in [name for name in COMPLEMENT if name in yes and COMPLEMENT[name] not in yes]:
        counts[COMPLEMENT[name]], yes[COMPLEMENT[name]] = counts[name], counts[name] - yes[name]
    return replace(trials, counts=counts, yes=yes)


def _check_size(pooled: Trials, labels: pd.DataFrame) -> None:
    rows = np.bincount(pooled.table, minlength=1)
    who = f"Participant {labels['participant'].iloc[rows.argmax()]!r}"
    remedy = "Check which column names the participant, or round the stimuli so that trials pool."
    limits.check(who, int(rows.max()), limits.DESIGN_ROWS, "distinct rows of the design", remedy)


def _filled(measured: np.ndarray, table: np.ndarray) -> np.ndarray:
    """A missing value counts for nothing, but must be one that can be scored.

    It is taken from the same table where possible, so that other people's data change nothing.
    """
    values = pd.Series(measured)
    own_least = values.groupby(table).transform("min")
    return values.fillna(own_least).fillna(values.min()).fillna(1.0).to_numpy()


def refuse_different_responses(models: Sequence[Model]) -> None:
    def explained(model: Model) -> set[str]:
        return {min(name, COMPLEMENT.get(name, name)) for name in model.responses}

    for other in models[1:]:
        if explained(other) != explained(models[0]):
            raise InputError(
                f"{models[0].name} explains {' and '.join(models[0].responses)}, but {other.name} "
                f"explains {' and '.join(other.responses)}. Evidence can be compared only on the "
                "same responses, so fit them separately."
            )


def seen_by(model: Model, trials: Trials) -> Trials:
    """A table as a model sees it, pooled over the inputs and responses that it lacks."""
    return trials.pooled([*model.inputs, *["cell"] * bool(model.varied)], list(model.responses))
