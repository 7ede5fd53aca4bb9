import numpy as np
import pandas as pd

from bodyself.plots.beliefs import beliefs_figure


def test_time_courses_are_thinned_and_single_numbers_run_along_the_design():
    design = pd.DataFrame({"delay": np.arange(0.0, 300, 10), "note": "$x^$"})
    courses = design.merge(pd.DataFrame({"time": [0.0, 10, 20]}), how="cross")
    beliefs = pd.concat(
        [
            courses.assign(quantity="$moved^$", value=courses["delay"] + courses["time"]),
            design.assign(time=np.nan, quantity="odds", value=design["delay"] / 2),
        ]
    )
    beliefs.attrs = {"time_unit": "ms", "units": {"delay": "ms"}}
    figure = beliefs_figure(beliefs)
    figure.draw_without_rendering()
    over_time, over_design = figure.axes
    assert (over_time.get_xlabel(), len(over_time.lines)) == ("time (ms)", 8)
    assert over_time.lines[-1].get_label() == "delay = 290 ms"
    assert list(over_time.lines[-1].get_ydata()) == [290, 300, 310]
    assert over_design.lines[0].get_xydata()[-1].tolist() == [290, 145]
