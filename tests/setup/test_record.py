from types import MappingProxyType

import numpy as np
import pandas as pd

from bodyself.setup.record import plain_options


def test_options_of_any_type_can_be_recorded():
    options = {
        "where": {"day": pd.Timestamp("2024-05-01"), "block": np.array([1, 2])},
        "fix": MappingProxyType({"lapse": np.float32(0.5)}),
        "free": None,
    }
    assert plain_options(options) == {
        "where": {"day": "2024-05-01 00:00:00", "block": [1, 2]},
        "fix": {"lapse": 0.5},
    }
