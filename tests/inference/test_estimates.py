import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from bodyself.inference.estimates import Quantities, estimates, learned, sorted_quantiles

RANKS = (np.arange(1000) + 0.5) / 1000


@given(st.lists(st.floats(-1e6, 1e6), min_size=1))
def test_quantiles_agree_with_numpy(draws):
    expected = np.quantile(draws, [0.025, 0.5, 0.975])
    np.testing.assert_allclose(sorted_quantiles(np.sort(draws)), expected, atol=1e-6)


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
