"""Reading, checking and pooling trial tables."""

from bodyself.data.cells import find, labels, numbers, place
from bodyself.data.coding import answers
from bodyself.data.reader import read

__all__ = ["answers", "find", "labels", "numbers", "place", "read"]
