import numpy as np
import pandas as pd

from bodyself.simulation.belief_plots import beliefs_figure


def test_time_courses_are_thinned_and_single_numbers_run_along_the_design():
    design = pd.DataFrame({"delay": np.arange(0.0, 300, 10), "note": "$x^$"})
    courses = design.merge(pd.DataFrame({"time": [0.0, 10, 20]}), how="cross")
    beliefs = pd.concat(
        [
            courses.assign(quantity="$moved^$", value=courses["delay"] + courses["time"]),
            design.assign(time=np.nan, quantity="odds", value=design["delay"] / 2),
        ]
    )
    figure = beliefs_figure(beliefs, {"delay": "ms"}, "ms")
    figure.draw_without_rendering()
    over_time, over_design = figure.axes
    assert (over_time.get_xlabel(), len(over_time.lines)) == ("time (ms)", 8)
    assert over_time.lines[-1].get_label() == "delay = 290 ms"
    assert list(over_time.lines[-1].get_ydata()) == [290, 300, 310]
    assert over_design.lines[0].get_xydata()[-1].tolist() == [290, 145]


def test_a_crossed_design_has_a_colour_a_condition_in_every_panel():
    levels = [[0.0, 40, 240], [0.0, 40, 240], [1.0, 2, 4, 8, 16], [0, 10, np.nan]]
    names = ["probe", "texture", "intensity", "time"]
    beliefs = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    beliefs["quantity"] = np.where(beliefs["time"].isna(), "in all", "so far")
    over_time, over_design = beliefs_figure(beliefs.assign(value=beliefs["intensity"]), {}, "").axes
    colours = [line.get_color() for line in over_time.lines]
    assert len(set(colours)) == 9
    assert [line.get_color() for line in over_design.lines] == colours
    assert over_time.lines[1].get_label() == "probe = 0, texture = 40, intensity = 4"
    assert list(over_time.lines[1].get_ydata()) == [4, 4]
