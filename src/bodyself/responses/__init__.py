"""One class for each kind of response. Only the reader, below, tells numbers from answers."""

from bodyself.responses.base import Forecast, Response, Summary
from bodyself.responses.categories import ChoiceResponse, OrderedResponse
from bodyself.responses.confidence import RatedResponse
from bodyself.responses.measurement import MeasuredResponse
from bodyself.responses.yes_no import YesNoResponse

__all__ = ["KINDS", "Forecast", "Response", "Summary"]

KINDS: dict[str, type[Response]] = {
    "yes/no": YesNoResponse,
    "ordered": OrderedResponse,
    "choice": ChoiceResponse,
    "rated": RatedResponse,
    "continuous": MeasuredResponse,
}
