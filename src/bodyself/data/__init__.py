"""Files to cells, and cells to the columns that the chosen models ask for."""

from bodyself.data.cells import find, labels, numbers, place

__all__ = ["find", "labels", "numbers", "place"]
