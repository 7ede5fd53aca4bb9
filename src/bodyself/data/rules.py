"""What the reader is told of the columns that it should find."""

import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from bodyself.data.units import split_unit
from bodyself.errors import InputError


@dataclass(frozen=True)
class Rule:
    """How a column is found and read.

    Its header is its name or one of its `synonyms`, whatever the letter case and punctuation. A
    time, length or frequency is converted to `unit` from the unit that the header or the user
    states. With `guess_unit`, times without one are seconds or milliseconds by their size. A
    `linear` column refuses a header in decibels. Without a stated unit, the larger values must be
    of a `usual` size.

    An input with a `default` may be absent. `otherwise` names a column that serves in its place
    where it is absent or holds no numbers. An empty cell is refused unless `empty` gives its value,
    which may be NaN. `empty_if(table)` limits that to some rows, and `empty_means` tells the user
    why. A yes/no response's `complement` is the name of its opposite. An ordered response or a
    choice has `levels`, and the model gives a distribution over 0 to K - 1 in their order.
    """

    kind: Literal["continuous", "yes/no", "ordered", "choice", "rated"] = "continuous"
    unit: str = ""
    default: float | None = None
    _: KW_ONLY
    synonyms: tuple[str, ...] = ()
    complement: str = ""
    levels: tuple[float | str, ...] = ()
    otherwise: str = ""
    guess_unit: bool = False
    linear: bool = False
    usual: tuple[float, float] | None = None
    empty: float | None = None
    empty_if: Callable[[pd.DataFrame], np.ndarray] | None = None
    empty_means: str = ""

    @property
    def measured(self) -> bool:
        """Whether it holds numbers in a unit, as any kind does that is not one of a few answers."""
        return self.kind not in ("yes/no", "ordered", "choice") and not self.levels

    def __post_init__(self) -> None:
        if isinstance(self.synonyms, str):
            raise InputError(f"synonyms takes a tuple of names, such as ({self.synonyms!r},).")


_PEOPLE = (
    "participant_id participant_number participant_code subject subject_id subject_number "
    "subject_nr subj subj_id sub observer pid ppt pp vp id"
)
ALWAYS = {
    "participant": Rule("choice", synonyms=tuple(_PEOPLE.split())),
    "trials": Rule("ordered", synonyms=("n_trials", "num_trials")),
}
_KINDS_OF_NAME = ("id", "code", "number", "nr", "name")


@dataclass(frozen=True)
class Rules:
    """The columns of the models in use. A `spare` one is read only as an input's `otherwise`."""

    inputs: Mapping[str, Rule] = field(default_factory=dict)
    responses: Mapping[str, Rule] = field(default_factory=dict)
    spare: Mapping[str, Rule] = field(default_factory=dict)

    @cached_property
    def by_role(self) -> dict[str, Rule]:
        return {**self.spare, **self.inputs, **self.responses, **ALWAYS}

    @cached_property
    def _role_of(self) -> dict[str, str]:
        """By spelling. A column's own name beats another's synonym."""
        synonyms = {_bare(x): role for role, rule in self.by_role.items() for x in rule.synonyms}
        return synonyms | {_bare(role): role for role in self.by_role}

    def recognise(self, header: str) -> tuple[str, str]:
        """The role that a header suggests and the unit that it states, or "" for either."""
        if header in self.by_role:
            return header, ""
        if role := self._role_of.get(_bare(header)):
            return role, ""
        stem, unit = split_unit(header)
        role = self._role_of.get(_bare(stem), "")
        # "same (0 = yes)" must not pass for "same", nor "participant (age)" for "participant".
        measured = role and self.by_role[role].measured
        names_people = role == "participant" and unit in _KINDS_OF_NAME
        return (role, unit) if measured or names_people else ("", "")

    def spelt(self, role: str) -> str:
        """A role that a user typed in any letter case. An unknown one stays as typed."""
        role = role.strip()
        alike = (own for own in self.by_role if own.casefold() == role.casefold())
        return role if role in self.by_role else next(alike, role)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name
