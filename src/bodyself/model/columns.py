"""What a model says of the columns that it reads."""

import math
from dataclasses import dataclass
from typing import Literal

from bodyself.data.rules import Rule


@dataclass(frozen=True, kw_only=True)
class Column(Rule):
    """An input or a response: `Column(kind, unit, default)`, with the keywords of `Rule` and these.

    A response is plotted `along` an input, the first unless named. A yes/no response has a `chance`
    level, and a `direction`: 1 if yes should grow more common as that input grows, -1 if rarer, 0
    if either may happen. With `symmetric`, the direction holds for the input's size, whatever its
    sign. An input's values outside its `limits` are refused, and an `incidental` one makes no
    condition of its own in plots and checks. A response that `needs` an input exists only in rows
    that have it, and only `unless` they have that other response. A rated one is the confidence
    `after` a yes/no answer.
    """

    meaning: str = ""
    along: str | None = None
    chance: float = 0.5
    direction: Literal[-1, 0, 1] = 0
    symmetric: bool = False
    limits: tuple[float, float] = (-math.inf, math.inf)
    incidental: bool = False
    needs: str = ""
    unless: str = ""
    after: str = "detected"
