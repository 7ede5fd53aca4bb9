"""A yes/no answer together with the confidence in it, which depends on the answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bodyself.data.cells import text
from bodyself.data.pooling import Given
from bodyself.responses.base import FEWEST_TRIALS, Source, Summary
from bodyself.responses.categories import ChoiceResponse


@dataclass(frozen=True)
class RatedResponse(ChoiceResponse):
    """With K `levels` of confidence, 2K outcomes run from the surest no to the surest yes."""

    @property
    def outcomes(self) -> np.ndarray:
        return np.arange(2.0 * len(self.levels))[:, None]

    @property
    def parts(self) -> Mapping[str, str]:
        sides = [("no", self.levels[::-1]), ("yes", self.levels)]
        labels = [f"{answer} {text(level)}" for answer, levels in sides for level in levels]
        return {f"{self.name}={label}": label for label in labels}

    @property
    def scores(self) -> list[float]:
        return [0.0] * len(self.levels) + [1.0] * len(self.levels)

    @property
    def scored(self) -> str:
        return f"proportion {self.column.after}"

    def decode(self, source: Source, dataset: np.ndarray) -> Given | None:
        sure, yes = super().decode(source, dataset), source.answers(self.column.after)
        if sure is None or yes is None:
            return None
        share = (yes / source.table["trials"].to_numpy())[:, None]
        both = np.hstack([sure.tallies[:, ::-1] * (1 - share), sure.tallies * share])
        return Given(np.nan_to_num(both).round())

    def oddity(self, seen: Summary, along: str | None) -> tuple[str, bool]:
        """Said once, with the first part."""
        counts, first = seen.given.responses[self.name].tallies.sum(0), next(iter(self.parts))
        alone = (counts + counts[::-1]).max() == counts.sum() >= FEWEST_TRIALS
        return f"gives one {self.name} only" * bool(alone and seen.part == first), False

    def encode(self, drawn: np.ndarray) -> Any:
        return np.array([*self.levels[::-1], *self.levels])[drawn.astype(int)]

    def columns(self, drawn: np.ndarray) -> dict[str, Any]:
        return {self.column.after: 1 * (drawn >= len(self.levels))} | super().columns(drawn)
