"""The contract that every model keeps, built in or a user's own."""

from bodyself.model.columns import Column
from bodyself.model.contract import Builder, Caveat, Design, Model, Parameter, Quantity, Values

__all__ = ["Builder", "Caveat", "Column", "Design", "Model", "Parameter", "Quantity", "Values"]
