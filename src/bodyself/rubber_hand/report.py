"""The report of `illusion`."""

import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bodyself.output.calls import python_call, shell_command
from bodyself.output.page import Section, canvas, card, folded, note, page, render, table
from bodyself.output.simulated import SIMULATED
from bodyself.output.style import level_names
from bodyself.rubber_hand.explorer import shift_column
from bodyself.rubber_hand.plots import HYPOTHESES, MEASURES, MOST_CURVES, on_a_scale, sweep_curves
from bodyself.text import cited, counted

if TYPE_CHECKING:
    from bodyself.rubber_hand.result import Illusion

MOST_POINTS = 1000  # runs drawn one by one


def illusion_report(result: "Illusion") -> str:
    """The text of `report.html`."""
    run, averages, swept = result.run, result.averages, result.swept
    findings = [
        card("Is there an illusion?", [result.headline()], lead=True),
        card("When, and how strong?", result.findings()),
    ]
    others = [name for name in swept if name not in ("distance", "alpha")]
    held = f", with {level_names(averages.head(1), others)[0]}" if others else ""
    explorer = render(
        "rubber_hand/static/explorer.html", held=held, window=run["measures"]["drift"]
    )
    lines = result.settings_table().map(lambda cell: cell.replace(" ", "\N{NO-BREAK SPACE}"))
    measures = [
        canvas("measure-plots"),
        note("Bars are ± one SD. Curves that coincide hide each other." * bool(swept)),
        table(lines, len(swept)) if len(lines) <= 15 else folded("Every setting", table(lines)),
        note(result.key()),
    ]
    sections = [
        Section("Findings", "Findings", findings),
        Section("Explore", "Move the rubber hand", [explorer]),
        Section("Measures", "Onset, time in the illusion, and drift", measures),
    ]
    return page(
        "The rubber hand illusion",
        f"{SIMULATED} {_size(result)}.",
        sections,
        data={"explorer": _explorer(result), "measures": MEASURES, **_measures(result)},
        scripts=["rubber_hand/static/explorer.js", "rubber_hand/static/illusion.js"],
        methods=_methods(result),
        references=[run["citation"]],
        commands=_commands(run["options"]),
    )


def _explorer(result: "Illusion") -> dict[str, Any]:
    courses, measures = result.explorer
    alphas = sorted(measures["alpha"].unique().tolist(), reverse=True)
    parts = dict(list(courses.groupby("distance")))
    first, start = next(iter(parts.values())), result.run["explorer"]
    return {
        "colours": {name: colour for name, (colour, _) in HYPOTHESES.items()},
        "alphas": alphas,
        "start": [list(parts).index(start["distance"]), alphas.index(start["alpha"])],
        "window": start["drift_window"],
        "world": first[["time", "coverage", "Ea_true", "Er_true"]].round(3),
        "runs": [
            {
                "distance": distance,
                "own": part["uncertainty_own"],
                "rubber": part["uncertainty_rubber"],
                "fooled": (part["selected"] == "rubber").astype(int),
                "shifts": [part[shift_column(alpha)].round(3) for alpha in alphas],
                "measures": measures[measures["distance"] == distance].iloc[::-1],
            }
            for distance, part in parts.items()
        ],
    }


def _measures(result: "Illusion") -> dict[str, Any]:
    """A curve for each level of the later swept settings or, without a sweep, the runs."""
    if not result.swept:
        return {"runs": result.summary[["run", *MEASURES]].head(MOST_POINTS)}
    averages, across = result.averages, result.swept[0]
    names = None if on_a_scale(averages[across]) else list(averages[across].map(str).unique())
    curves = [
        {
            "name": name,
            "x": rows[across].map(str).map(names.index) if names else rows[across],
            "settings": level_names(rows, result.swept),
            **rows[[*MEASURES, *(f"{measure}_sd" for measure in MEASURES)]],
        }
        for name, rows in sweep_curves(averages, result.swept)
    ]
    left_out = len(curves[MOST_CURVES:])
    return {"across": across, "names": names, "curves": curves[:MOST_CURVES], "leftOut": left_out}


def _size(result: "Illusion") -> str:
    runs = counted(result.run["options"]["runs"], "run")
    return f"{runs} at {counted(len(result.averages), 'setting')}"


def _methods(result: "Illusion") -> str:
    run, options = result.run, result.run["options"]
    words = run["measures"]
    changed = [f"set {name} to {_typed(value)}" for name, value in options["set"].items()]
    changed += [f"varied {x} over {', '.join(map(_typed, v))}" for x, v in options["sweep"].items()]
    settings = f"We {'; '.join(changed)}; other settings" if changed else "All settings"
    agent = cited("the precision agent", run["citation"])
    return (
        f"We simulated the rubber hand illusion with {agent}, in "
        f"bodyself {run['bodyself']}, seed {options['seed']}: {_size(result)}, with the same "
        "noise draws at every setting. The agent learned the precision of each sense, and selected "
        "the hypothesis about its body that left it less uncertain. "
        f"{settings} were the defaults. A run had an illusion if the rubber hand was selected for "
        f"over half of the window {words['illusion']}. Drift was the {words['statistic']} error in "
        f"the hand's position in the window {words['drift']}, under the hypothesis "
        f"{words['drift_of']}."
    )


def _commands(options: Mapping[str, Any]) -> list[str]:
    asked = {**_with_infinity(options), "seed": options["seed"] or None}
    typed = {
        "sweep": {name: list(map(_typed, values)) for name, values in asked["sweep"].items()},
        "set": {name: _typed(value) for name, value in asked["set"].items()},
    }
    imports = "from math import inf\n" * ("Infinity" in json.dumps(asked))
    return [
        shell_command("illusion", [], asked | typed),
        imports + python_call("illusion", [], asked),
    ]


def _typed(value: Any) -> str:
    """As `--set` and `--sweep` read it."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _with_infinity(value: Any) -> Any:
    """`run.json` holds infinity as text."""
    if isinstance(value, Mapping):
        return {name: _with_infinity(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_infinity(each) for each in value]
    return {"inf": math.inf, "-inf": -math.inf}.get(value, value)
