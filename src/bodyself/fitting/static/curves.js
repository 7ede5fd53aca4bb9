// A response's data and curves, as both the group's panels and a participant's draw them.
"use strict";

const curves = (() => {
  const { colour, columns, field, number } = report;
  const lines = (...parts) => parts.filter(Boolean).join("\n");

  /** The legend of a response's conditions. */
  function legend(parent, response) {
    const keys = response.conditions.map((name, place) => ({ name, colour: colour(place) }));
    if (keys.length > 1) report.legend(parent, keys);
  }

  /** Add a panel, and return the function that fills it with points and curves. */
  function panel(parent, response, options) {
    const yRange = response.yesNo ? [-0.04, 1.04] : options.yRange;
    const ticks = response.logTicks;
    const scale = ticks.length ? { x_axis_type: "log" } : {};
    const plot = report.figure(parent, { x: response.x, y: response.y, ...options, ...scale, yRange });
    if (ticks.length) report.nameTicks(plot.below[0], ticks.map((t) => t.label), ticks.map((t) => t.x));
    // A log axis has no 0, so catch trials stand at its first tick.
    const stimulus = (x) => (ticks[0]?.label === "0" && x < 1.01 * ticks[0].x ? 0 : x);
    if (!response.x) plot.below[0].visible = false;
    const pointColumns = (points) => columns(points, {
      x: (p) => p.x,
      y: (p) => p.y,
      low: (p) => p.y - (p.error ?? 0),
      high: (p) => p.y + (p.error ?? 0),
      colour: (p) => colour(p.condition),
      tip: (p) => lines(
        response.conditions[p.condition],
        response.x && `${response.x}: ${number(stimulus(p.x))}`,
        `${response.y}: ${number(p.y)}${p.error ? ` ± ${number(p.error)}` : ""}`,
      ),
    });
    const curveColumns = (fitted) => columns(fitted, {
      xs: (c) => response.grids[c.grid],
      ys: (c) => c.y.map((y) => y ?? NaN),
      colour: (c) => colour(c.condition),
    });
    const [dots, paths] = [report.source(pointColumns([])), report.source(curveColumns([]))];
    const [x, color] = [field("x"), field("colour")];
    plot.multi_line({ xs: field("xs"), ys: field("ys"), color, line_width: 2, source: paths });
    plot.segment({ x0: x, x1: x, y0: field("low"), y1: field("high"), color, source: dots });
    const marks = plot.scatter({ x, y: field("y"), size: 8, fill_color: color, line_color: "white", source: dots });
    report.tips(plot, [marks]);
    return (points, fitted) => {
      dots.data = pointColumns(points);
      paths.data = curveColumns(fitted);
    };
  }

  return { legend, panel, lines };
})();
