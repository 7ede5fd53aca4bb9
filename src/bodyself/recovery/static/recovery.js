// Each quantity's estimates against the truth, and which family is chosen for each model's data.
"use strict";

(() => {
  const { data, byId, field, number } = report;

  function drawQuantity(grid, { name, verdict, colour, logarithmic, points }) {
    const values = [...points.truth, ...points.estimate];
    const ends = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
    const scale = logarithmic ? "log" : "linear";
    const plot = report.figure(grid, {
      title: name, tag: verdict, x: "truth", y: "estimate", height: 230, x_axis_type: scale, y_axis_type: scale,
    });
    // A verdict on a line of its own keeps the panels of a row level.
    grid.lastChild.querySelector("small").style.cssText = "display: block; margin: 0; color: var(--soft)";
    plot.below[0].ticker.desired_num_ticks = 4;
    plot.line({ x: ends, y: ends, color: "#596573", line_dash: [4, 4] });
    const source = report.source(report.columns(report.rows(points), {
      x: (row) => row.truth, y: (row) => row.estimate,
      tip: (row) => `data set ${row.dataset}: truth ${number(row.truth)}\n`
        + `estimate ${number(row.estimate)} (${number(row.lower)} to ${number(row.upper)})`,
    }));
    report.tips(plot, [plot.scatter({ x: field("x"), y: field("y"), source, size: 6, color: colour, alpha: 0.55 })]);
  }

  function drawScatters(parent) {
    const models = [...new Set(data.quantities.map((each) => each.model))];
    if (models.length > 1) report.chooser(report.add(parent, "div", { className: "controls" }), "Model", models, show);
    const grids = [];
    // A model's panels are drawn when it is first chosen.
    function show(place) {
      if (!grids[place]) {
        grids[place] = report.add(parent, "div", { className: "panels small" });
        for (const each of data.quantities.filter(({ model }) => model === models[place])) drawQuantity(grids[place], each);
      }
      grids.forEach((grid, at) => (grid.hidden = at !== place));
    }
    show(0);
  }

  function drawChoices(parent) {
    const [models, families] = ["generating", "chosen"].map((name) => [...new Set(data.confusion[name])]);
    const rows = report.rows(data.confusion);
    const before = (row, place) =>
      rows.slice(0, place).reduce((sum, other) => sum + (other.generating === row.generating ? 100 * other.share : 0), 0);
    report.legend(parent, families.map((name, place) => ({ name: `${name} chosen`, colour: report.colour(place) })));
    const plot = report.figure(parent, {
      x: "data sets (%)", y: "data from", height: 70 + 42 * models.length, xRange: [0, 100], yRange: [models.length - 0.5, -0.5],
    });
    report.nameTicks(plot.left[0], models);
    const source = report.source(report.columns(rows, {
      y: (row) => models.indexOf(row.generating), left: before, right: (row, place) => before(row, place) + 100 * row.share,
      colour: (row) => report.colour(families.indexOf(row.chosen)),
      tip: (row) => `data from ${row.generating}\n${row.chosen} chosen in ${number(100 * row.share)}% ± ${(100 * row.share_se).toFixed(1)}`,
    }));
    report.tips(plot, [plot.hbar({ y: field("y"), left: field("left"), right: field("right"), height: 0.7, source, fill_color: field("colour"), line_color: "white" })]);
  }

  if (byId("scatters")) drawScatters(byId("scatters"));
  if (byId("choices")) drawChoices(byId("choices"));
})();
