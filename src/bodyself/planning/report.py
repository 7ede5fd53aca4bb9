"""The report of `power`."""

from typing import TYPE_CHECKING

import pandas as pd

from bodyself.output.page import Section, canvas, card, folded, note, page, table
from bodyself.output.simulated import SIMULATED, commands, observers
from bodyself.output.style import with_unit
from bodyself.text import cited

if TYPE_CHECKING:
    from bodyself.planning.result import Power


def power_report(result: "Power") -> str:
    """The text of `report.html`."""
    run, stimulus = result.run, result.run["stimulus"]
    findings = [
        card("How many people?", result.findings(), lead=True),
        card("Where to test?", result.best_levels()),
        card("Bear in mind", result.advice()),
        note(" ".join(run["notes"])),
    ]
    power = [
        result.question(),
        canvas("power-curves"),
        note(f"{result.key()} Bands are the simulation's 95% intervals."),
        table(result.power_table()),
        folded("All the numbers", table(_detailed(result), 0)),
    ]
    levels = [
        note("The fall in the estimate's variance from one more trial. Triangles mark the design."),
        canvas("level-gains"),
    ]
    sections = [
        Section("Findings", "Findings", findings),
        Section("Power", "Power at each size of study", power),
        Section("Levels", "Informative stimulus levels", levels if len(result.levels) else []),
    ]
    options = {name: value for name, value in run["options"].items() if name != "like"}
    effect = run["effect"]
    asked = {
        "effect": {effect["name"]: effect["size"]},
        "effect_sd": effect["sd"] or None,
        "groups": not run["paired"],
        "studies": run["studies"],
    }
    return page(
        f"Power to find {result.change} in {effect['name']}",
        f"{SIMULATED} {run['studies']:,} studies of {run['model']} at each size.",
        sections,
        data={
            "curve": result.curve,
            "levels": result.levels,
            "goal": result.goal,
            "people": result.people,
            "stimulus": stimulus and with_unit(stimulus["name"], stimulus["unit"]),
            "tested": stimulus and stimulus["tested"],
        },
        scripts=["planning/static/power.js"],
        methods=_methods(result),
        references=[model["citation"] for model in run["models"].values()],
        commands=commands("power", run, asked | options),
    )


def _detailed(result: "Power") -> pd.DataFrame:
    curve = result.curve
    return pd.DataFrame(
        {
            "trials": curve["trials"],
            result.people: curve["participants"],
            "power": curve["power"].map("{:.0%}".format),
            "95% interval": [f"{a:.0%} to {b:.0%}" for a, b in curve[["lower", "upper"]].values],
            with_unit("mean contrast", result.run["effect"]["unit"]): curve["estimate"],
            "its margin": curve["margin"],
            "people counted" if "first_format" in result.run else "identified": curve[
                "counted"
            ].map("{:.0%}".format),
        }
    )


def _methods(result: "Power") -> str:
    run = result.run
    name = cited(run["model"], run["models"][run["model"]]["citation"])
    side = " on the side of the effect" if run["effect"]["size"] else ""
    fitted = "A hierarchical model was fitted to each study by one short Markov chain"
    if run.get("first_format") == 1:
        fitted = "Every simulated participant was fitted separately"
    return " ".join(
        [
            f"We estimated power by simulating {run['studies']:,} studies from the model {name}, "
            f"with bodyself {run['bodyself']}, seed {run['seed']}.",
            f"Each study looked for a difference in {result.comparison()}.",
            observers(run),
            f"{fitted}, and a study counted as finding "
            f"the difference if the 95% interval of the group's contrast excluded 0{side}.",
            *result.findings(),
        ]
    )
