"""The columns that several built-in models share."""

from bodyself.model import Column

DELAY = Column(unit="ms", synonyms=("soa", "asynchrony", "lag"), guess_unit=True)
STIMULUS = Column(otherwise="delay")
# Sizes beyond these, for a hand, are more likely in mm or m.
DRIFT = Column(unit="cm", usual=(0.2, 30))
DISTANCE = Column(unit="cm", usual=(1, 75))
# "response" is no synonym, because it does not say whether yes means "detected" or "same"; nor are
# "delayed" and "synchronous", which as often name the condition.
DETECTED = Column("yes/no", synonyms=("n_detected",), complement="same")
SAME = Column("yes/no", synonyms=("n_same",), complement="detected")

STANDARD = {
    "delay": DELAY,
    "stimulus": STIMULUS,
    "detected": DETECTED,
    "same": SAME,
    "drift": DRIFT,
    "distance": DISTANCE,
}
"""A user's column of such a name, kind and unit is read as the built-in models read it."""
