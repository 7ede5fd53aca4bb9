import pytest
from numpyro.distributions import Beta, Normal
from toys import COIN

from bodyself import InputError
from bodyself.model.formula import Formula, defaults
from bodyself.observers import BUILT_IN, TYPICAL

pytestmark = pytest.mark.usefixtures("float64")

HMM = BUILT_IN["delay-hmm"](TYPICAL)
CELLS = [{"hand": "left"}, {"hand": "right"}]


def test_fixing_removes_a_dimension_and_leaves_the_original():
    fixed = HMM.fix({"lapse": 0})
    assert set(HMM.free_names) - set(fixed.free_names) == {"lapse"}
    assert float(Formula.of(fixed).constants["lapse"]) == 0
    assert fixed.free(["lapse"]).free_names == HMM.free_names


def test_a_prior_frees_a_fixed_parameter():
    prior = Beta(2, 2)
    assert "p_common" not in HMM.free_names
    changed = HMM.with_priors({"p_common": prior}).parameters["p_common"]
    assert (changed.prior, changed.fixed) == (prior, False)


def test_a_varied_parameter_is_named_whole_or_by_level():
    varied = COIN.vary({"rate": "hand"}, CELLS)
    assert varied.free_names == ("rate[hand=left]", "rate[hand=right]")
    assert varied.fix({"rate": 0.2}).free_names == ()
    assert varied.fix({"rate[hand=left]": 0.2}).free_names == ("rate[hand=right]",)


def test_without_a_default_a_parameter_takes_its_priors_median():
    skewed = COIN.with_priors({"rate": Beta(1, 19)})
    assert defaults(skewed)["rate"] == pytest.approx(1 - 0.5 ** (1 / 19))
    assert defaults(skewed.with_values({"rate": 0.3})) == {"rate": 0.3}


@pytest.mark.parametrize(
    "change",
    [
        lambda name: HMM.fix({name: 0.1}),
        lambda name: HMM.with_priors({name: Beta(2, 5)}),
        lambda name: HMM.vary({name: "hand"}, CELLS),
    ],
)
def test_relabelling_is_dropped_only_when_the_symmetry_breaks(change):
    assert change("common_stay").relabel is None
    assert change("lapse").relabel is HMM.relabel


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: COIN.fix({"rate": 1.5}), "rate cannot be 1.5"),
        (lambda: COIN.fix({"rate": float("nan")}), "rate cannot be nan"),
        (lambda: COIN.free(["rte"]), "Did you mean 'rate'"),
        (lambda: COIN.with_priors({"rate": Normal(0, 1)}), "Try Beta or Uniform"),
    ],
)
def test_impossible_changes_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        change()
