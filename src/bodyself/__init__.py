"""Bayesian models of the bodily self.

Names are imported when first used, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bodyself.agent.hypotheses import Hypotheses as Hypotheses
    from bodyself.copying import examples as examples
    from bodyself.errors import InputError as InputError
    from bodyself.fitting.comparison import compare as compare
    from bodyself.fitting.fit import fit as fit
    from bodyself.fitting.study import Study as Study
    from bodyself.fitting.study import load as load
    from bodyself.model import Caveat as Caveat
    from bodyself.model import Column as Column
    from bodyself.model import Model as Model
    from bodyself.model import Parameter as Parameter
    from bodyself.model import Quantity as Quantity
    from bodyself.papers.catalogue import reproduce as reproduce
    from bodyself.planning.power import power as power
    from bodyself.recovery.recover import recover as recover
    from bodyself.reporting import report as report
    from bodyself.rubber_hand.illusion import illusion as illusion
    from bodyself.setup.catalogue import check_model as check_model
    from bodyself.setup.catalogue import models as models
    from bodyself.setup.reading import read as read
    from bodyself.simulation.simulate import explain as explain
    from bodyself.simulation.simulate import predict as predict
    from bodyself.simulation.simulate import simulate as simulate
    from bodyself.tracking.agent import Agent as Agent
    from bodyself.tracking.track import track as track

_HOMES = {
    "agent.hypotheses": ["Hypotheses"],
    "copying": ["examples"],
    "errors": ["InputError"],
    "fitting.comparison": ["compare"],
    "fitting.fit": ["fit"],
    "fitting.study": ["Study", "load"],
    "model": ["Caveat", "Column", "Model", "Parameter", "Quantity"],
    "papers.catalogue": ["reproduce"],
    "planning.power": ["power"],
    "recovery.recover": ["recover"],
    "reporting": ["report"],
    "rubber_hand.illusion": ["illusion"],
    "setup.catalogue": ["check_model", "models"],
    "setup.reading": ["read"],
    "simulation.simulate": ["explain", "predict", "simulate"],
    "tracking.agent": ["Agent"],
    "tracking.track": ["track"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'bodyself' has no attribute {name!r}")
    return getattr(import_module(f"bodyself.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
