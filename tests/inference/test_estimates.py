import numpy as np
import pytest
from scipy.stats import norm

from bodyself.inference.estimates import Quantities, estimates, learned

RANKS = (np.arange(1000) + 0.5) / 1000


@pytest.mark.parametrize("scale", [lambda x: x, norm.ppf])
@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_learned_is_the_share_of_the_prior_ruled_out_on_any_scale(scale, share):
    posterior = 0.5 + share * (RANKS - 0.5)
    assert learned(scale(posterior), scale(RANKS)) == pytest.approx(1 - share, abs=1e-3)


@pytest.mark.parametrize(
    ("opens", "expected"),
    [
        (set(), [0.025, 0.5, 0.975]),
        ({"upper"}, [0.025, 0.5, np.inf]),
        ({"lower", "upper"}, [-np.inf, np.nan, np.inf]),
    ],
)
def test_a_caveat_opens_the_interval(opens, expected):
    found = Quantities({"x": RANKS}, {"x": ("ms", "derived")}, {"x": opens}, [], {})
    [row] = estimates(found, found)
    np.testing.assert_allclose([row["lower"], row["estimate"], row["upper"]], expected, atol=1e-3)
