"""Results show as tables, and their plots take and return axes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import toys
from made_up import made_up_study
from matplotlib import pyplot
from matplotlib.figure import Figure

import bodyself
from bodyself.papers.reproduction import Reproduction

NASTY = "<b>$x_$"
DESIGN = pd.DataFrame({"distance": [1.0, 2.0], "trials": 4})


@pytest.fixture(scope="module")
def study():
    contrast = {
        **{"model": "logistic", "parameter": "threshold", "first": "active", "second": NASTY},
        **{"estimate": -60.0, "lower": -80.0, "upper": -40.0, "column": "movement"},
        **{"kind": "paired", "participants": 3, "method": "pooled", "unit": "ms"},
        **{"at": "", "effect_size": -1.2, "bayes_factor": 40.0, "status": "ok"},
    }
    study = made_up_study(people=("007", NASTY, "p3"))
    return replace(study, contrasts=pd.DataFrame([contrast]))


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()  # A name taken for mathematics would fail here.


def test_tables_are_escaped_and_long_ones_cut(study):
    checks = pd.DataFrame(
        [[NASTY, 1.0, 1.23456, True]], columns=["claim", "published", "ours", "holds"]
    )
    for result in (study, Reproduction("precision", checks, {}, {}, {})):
        assert "&lt;b&gt;$x_$" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
    html = made_up_study(people=[f"p{n}" for n in range(100)])._repr_html_()
    assert "(600 rows, of which the first 30)" in html
    assert html.count("<tr") < 100


def test_a_participant_s_plot_holds_their_own_data(study, ax):
    assert study.plot_participant(NASTY, "chain", ax=ax) is ax
    own = study.predictions.query("participant == @NASTY and model == 'chain'")
    drawn = [bars.lines[0].get_ydata() for bars in ax.containers]
    np.testing.assert_allclose(np.concatenate(drawn).astype(float), own["observed"])
    assert ax.get_legend().get_texts()[0].get_text() == "movement = active"


def test_the_comparison_has_a_bar_for_each_family_and_condition(study, ax):
    assert study.plot_comparison(ax=ax) is ax
    expected = study.comparison.drop_duplicates(["movement", "family"])["difference"]
    np.testing.assert_allclose(sorted(bar.get_width() for bar in ax.patches), sorted(expected))


def test_a_contrast_is_drawn_with_its_interval(study, ax):
    assert study.plot_contrasts(ax=ax) is ax
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == [-80, -40]
    assert ax.get_xlabel() == "difference in threshold (ms)"


def test_pyplot_makes_a_figure_only_when_no_axes_are_given(study, ax):
    before = pyplot.get_fignums()
    study.plot_curves(ax=ax)
    assert pyplot.get_fignums() == before
    made = study.plot_curves("coin")
    assert made is pyplot.gca()
    assert made.lines[0].get_ydata().tolist() == [0.5] * 41
    pyplot.close(made.figure)


def test_a_wrong_name_suggests_the_nearest(study):
    with pytest.raises(bodyself.InputError, match="logistic"):
        study.plot_curves("logistc")
    with pytest.raises(bodyself.InputError, match="no contrasts"):
        made_up_study().plot_contrasts()


def test_an_illusion_shows_and_plots_its_own_numbers():
    result = bodyself.illusion(runs=2, sweep={"distance": [0.5, 5]})
    assert "2 of 4" in result._repr_html_()
    left, right = Figure().subplots(1, 2)
    assert result.plot_measure(ax=left).lines[0].get_ydata().tolist() == list(result.averages.drift)
    far = result.trace.query("distance == 5")["uncertainty_own"]
    assert result.plot_trace(setting=1, ax=right).lines[0].get_ydata().tolist() == list(far)


def test_power_and_recovery_show_and_plot_their_own_numbers():
    axes = Figure().subplots(1, 5)
    power = bodyself.power(toys.LINE, DESIGN, effect={"gain": 1}, participants=[3, 5], studies=3)
    assert "<code>.needed</code>" in power._repr_html_()
    assert list(power.plot_power(ax=axes[0]).lines[1].get_ydata()) == list(power.curve["power"])
    assert list(power.plot_levels(ax=axes[1]).lines[0].get_ydata()) == list(power.levels["gain"])
    recovery = bodyself.recover(toys.LINE, DESIGN, datasets=10)
    assert "rank_correlation" in recovery._repr_html_()
    points = recovery.plot_estimates("gain", ax=axes[2]).collections[0].get_offsets()
    np.testing.assert_allclose(points[:, 0], recovery.estimates.query("parameter == 'gain'").truth)
    assert recovery.plot_confusion(ax=axes[3]).texts[0].get_text() == "100%"
    assert recovery.plot_errors(ax=axes[4]).images[0].get_array() == recovery.curves["error"][0]
