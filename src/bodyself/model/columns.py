"""What a model says of the columns that it reads."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    """An input or a response.

    An input with a `default` may be absent from the table. A response is plotted `along` an
    input, the first unless named. A yes/no response has a `chance` level, and a `direction`: 1 if
    yes should grow more common as that input grows, -1 if rarer, 0 if either may happen. With
    `symmetric`, the direction holds for the input's size, whatever its sign. An input's values
    outside its `limits` are refused.

    An ordered response or a choice has `levels`, and the model gives a distribution over 0 to K - 1
    in their order. A yes/no response's `complement` is the name of its opposite.
    """

    kind: Literal["continuous", "yes/no", "ordered", "choice"] = "continuous"
    unit: str = ""
    default: float | None = None
    _: KW_ONLY
    meaning: str = ""
    levels: tuple[float | str, ...] = ()
    complement: str = ""
    along: str | None = None
    chance: float = 0.5
    direction: Literal[-1, 0, 1] = 0
    symmetric: bool = False
    limits: tuple[float, float] = (-math.inf, math.inf)
