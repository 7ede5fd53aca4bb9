// The measures of the rubber-hand experiment: against the first swept setting, or run by run.
"use strict";

(() => {
  const { data, field, number } = report;
  const parent = report.byId("measure-plots");
  const [x, y] = [field("x"), field("y")];

  function drawRuns(plot, measure) {
    const source = report.source(report.columns(report.rows(data.runs), {
      x: (row) => row.run, y: (row) => row[measure], tip: (row) => `run ${row.run}: ${number(row[measure])}`,
    }));
    plot.below[0].ticker.min_interval = 1;
    return [plot.scatter({ x, y, source, size: 7, color: report.colour(0), alpha: 0.7 })];
  }

  function drawCurves(plot, measure) {
    if (data.names) report.nameTicks(plot.below[0], data.names);
    return data.curves.map((curve, place) => {
      const [mean, sd, color] = [curve[measure], curve[`${measure}_sd`], report.colour(place)];
      const end = (sign) => (_, i) => (mean[i] === null ? null : mean[i] + sign * sd[i]);
      const source = report.source(report.columns(curve.x, {
        x: (at) => at, y: end(0), low: end(-1), high: end(1),
        tip: (_, i) => `${curve.settings[i]}\n${number(mean[i])}${sd[i] === null ? "" : ` ± ${number(sd[i])}`}`,
      }));
      plot.segment({ x0: x, x1: x, y0: field("low"), y1: field("high"), source, color, alpha: 0.6 });
      if (!data.names) plot.line({ x, y, source, color, line_width: 2 });
      return plot.scatter({ x, y, source, color, size: 7 });
    });
  }

  if (data.curves?.length > 1) {
    report.legend(parent, data.curves.map(({ name }, place) => ({ name, colour: report.colour(place) })));
  }
  const grid = report.panels(parent);
  const places = data.runs ? data.runs.run : data.curves.flatMap((curve) => curve.x);
  const [low, high] = [Math.min(...places), Math.max(...places)];
  const margin = data.names ? 0.5 : 0.06 * (high - low) || 1;
  for (const [measure, title] of Object.entries(data.measures)) {
    const none = (data.curves ?? [data.runs]).every((each) => each[measure].every((value) => value === null));
    const plot = report.figure(grid, {
      title, tag: none ? "none" : "", x: data.across ?? "run", height: 230, xRange: [low - margin, high + margin],
      yRange: none || measure === "rubber_share" ? [-0.05, 1.05] : undefined,
    });
    report.tips(plot, data.runs ? drawRuns(plot, measure) : drawCurves(plot, measure));
  }
  if (data.leftOut) report.add(parent, "p", { className: "note" }, `${data.leftOut} more curves are only in the table.`);
})();
