"""Bayesian models of the bodily self.

Names are imported when first used, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bodyself.analysis.comparison import compare as compare
    from bodyself.api.catalogue import check_model as check_model
    from bodyself.api.catalogue import models as models
    from bodyself.api.copying import examples as examples
    from bodyself.api.fitting import fit as fit
    from bodyself.api.illusion import illusion as illusion
    from bodyself.api.power import power as power
    from bodyself.api.recovering import recover as recover
    from bodyself.api.reporting import report as report
    from bodyself.api.running import explain as explain
    from bodyself.api.running import predict as predict
    from bodyself.api.running import simulate as simulate
    from bodyself.api.tracking import track as track
    from bodyself.data import read as read
    from bodyself.errors import InputError as InputError
    from bodyself.model import Caveat as Caveat
    from bodyself.model import Column as Column
    from bodyself.model import Model as Model
    from bodyself.model import Parameter as Parameter
    from bodyself.model import Quantity as Quantity
    from bodyself.papers.catalogue import reproduce as reproduce
    from bodyself.results import Study as Study
    from bodyself.results import load as load
    from bodyself.rubber_hand.agent import Agent as Agent
    from bodyself.rubber_hand.hypotheses import Hypotheses as Hypotheses

_HOMES = {
    "analysis.comparison": ["compare"],
    "api.catalogue": ["check_model", "models"],
    "api.copying": ["examples"],
    "api.fitting": ["fit"],
    "api.illusion": ["illusion"],
    "api.recovering": ["recover"],
    "api.power": ["power"],
    "api.reporting": ["report"],
    "api.running": ["explain", "predict", "simulate"],
    "api.tracking": ["track"],
    "data": ["read"],
    "errors": ["InputError"],
    "model": ["Caveat", "Column", "Model", "Parameter", "Quantity"],
    "papers.catalogue": ["reproduce"],
    "results": ["Study", "load"],
    "rubber_hand.agent": ["Agent"],
    "rubber_hand.hypotheses": ["Hypotheses"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'bodyself' has no attribute {name!r}")
    return getattr(import_module(f"bodyself.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
