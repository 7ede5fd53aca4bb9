"""The contract that every model keeps, built in or a user's own."""

from bodyself.model.contract import (
    Builder,
    Caveat,
    Column,
    Design,
    Model,
    Parameter,
    Quantity,
    Values,
)

__all__ = ["Builder", "Caveat", "Column", "Design", "Model", "Parameter", "Quantity", "Values"]
