// Power against the size of a study, and what a trial at each stimulus level adds.
"use strict";

(() => {
  const { data, byId, field, number } = report;
  const [x, y] = [field("x"), field("y")];
  const percent = (share) => `${number(100 * share)}%`;

  const rows = report.rows(data.curve);
  const lengths = [...new Set(data.curve.trials)];
  const keys = lengths.map((trials, place) => ({ name: `${number(trials)} trials`, colour: report.colour(place) }));
  report.legend(byId("power-curves"), [...keys, { name: percent(data.goal), colour: "#596573", dash: "dotted" }]);
  const plot = report.figure(byId("power-curves"), {
    x: data.people, y: "studies that find a difference (%)", height: 320, yRange: [-2, 103],
  });
  plot.below[0].ticker.min_interval = 1;
  report.rule(plot, "y", 100 * data.goal);
  report.tips(plot, lengths.map((trials, place) => {
    const color = report.colour(place);
    const source = report.source(report.columns(rows.filter((row) => row.trials === trials), {
      x: (row) => row.participants, y: (row) => 100 * row.power,
      low: (row) => 100 * row.lower, high: (row) => 100 * row.upper,
      tip: (row) => `${row.participants} ${data.people}, ${number(trials)} trials\n`
        + `${percent(row.power)} (${percent(row.lower)} to ${percent(row.upper)})`,
    }));
    plot.varea({ x, y1: field("low"), y2: field("high"), source, color, alpha: 0.13 });
    plot.segment({ x0: x, x1: x, y0: field("low"), y1: field("high"), source, color, alpha: 0.4 });
    plot.line({ x, y, source, color, line_width: 2 });
    return plot.scatter({ x, y, source, color, size: 9 });
  }));

  if (!byId("level-gains")) return;
  const gains = report.figure(byId("level-gains"), { x: data.stimulus, y: "fall in variance (%)" });
  const source = report.source(report.columns(report.rows(data.levels), {
    x: (row) => row.level, y: (row) => 100 * row.gain,
    tip: (row) => `${data.stimulus}: ${number(row.level)}\n${percent(row.gain)} less variance`,
  }));
  gains.varea({ x, y1: 0, y2: y, source, color: report.colour(0), alpha: 0.1 });
  report.tips(gains, [gains.line({ x, y, source, color: report.colour(0), line_width: 2 })], { mode: "vline", limit: 1 });
  gains.scatter({ x, y: 0, source: report.source({ x: data.tested }), marker: "triangle", size: 10, color: report.colour(1) });
})();
