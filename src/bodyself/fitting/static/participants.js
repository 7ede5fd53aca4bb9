// One participant's page, redrawn for whoever the URL's fragment names, and the ways to find them.
"use strict";

(() => {
  const { add, byId, data, element, number, rows } = report;
  const [fits, flags] = [rows(data.fits), rows(data.flags)];
  const flagged = new Set(flags.map(({ person }) => person));
  const links = data.people.map((_, person) => study.link(person));
  const chips = data.people.map((name, person) =>
    add(byId("people"), "a", { href: links[person], className: flagged.has(person) ? "flagged" : "" }, name));
  let current = 0;
  let found = [];

  const select = study.chooseModel(byId("person-curves"), () => show(current));
  const panels = data.responses.map((response) => {
    curves.legend(byId("person-curves"), response);
    const draw = curves.panel(byId("person-curves"), response, { height: 300 });
    return { response, draw, points: rows(response.points) };
  });

  function show(person) {
    const model = select.selectedIndex;
    const own = (list) => list.filter((row) => row.person === person);
    chips[current].ariaCurrent = "false";
    chips[(current = person)].ariaCurrent = "true";
    byId("people").scrollTop = chips[person].offsetTop - 45;
    byId("person-name").replaceChildren(
      `Participant ${data.people[person]}`, element("span", { className: "printed" }, `: ${data.models[model].name}`));
    byId("person-flags").replaceChildren(...[...Map.groupBy(own(flags), (row) => row.status)].map(([status, all]) => {
      const where = all.map((row) => [data.models[row.model].name, data.levels[row.level]].filter(Boolean).join(", "));
      return element("p", { className: "warning" }, `Flagged: ${status} [${where.join("; ")}].`);
    }));
    for (const { response, draw, points } of panels) {
      draw(own(points), own(response.curves).filter((curve) => curve.model === model));
    }
    showEstimates(own, model);
    showFits(own(fits));
    updateSteps();
  }

  function showEstimates(own, model) {
    const levels = own(fits).filter((fit) => fit.model === model).map(({ level }) => level).sort((a, b) => a - b);
    const body = study.quantities.filter((each) => each.model === model).map((quantity) => [
      study.withUnit(quantity),
      ...levels.flatMap((level) => {
        const row = own(quantity.rows).find((each) => each.level === level);
        const className = row?.learned < data.littleLearned ? "faint" : "";
        return (row ? [study.interval(row), study.percent(row.learned)] : ["–", "–"])
          .map((text) => element("span", { className }, text));
      }),
    ]);
    const header = ["median (95% interval)", ...levels.flatMap((level) => [data.levels[level] || "estimate", "learned"])];
    byId("person-estimates").replaceChildren(body.length ? report.table(header, body) : "");
  }

  function showFits(own) {
    const condition = (cell) => (data.by ? [cell] : []);
    const header = [...condition(data.by), "model", "status", "trials", "log evidence", "predictive p"];
    const body = own.sort((a, b) => a.level - b.level).map((fit) => [
      ...condition(data.levels[fit.level]), data.models[fit.model].name, fit.status, number(fit.trials),
      Number.isFinite(fit.log_evidence) ? fit.log_evidence.toFixed(1) : number(fit.log_evidence),
      fit.predictive_p === null ? "–" : fit.predictive_p < 0.01 ? "< 0.01" : fit.predictive_p.toFixed(2),
    ]);
    byId("person-fits").replaceChildren(report.table(header, body, header.length - 3));
  }

  const before = () => found.findLast((person) => person < current);
  const after = () => found.find((person) => person > current);

  function updateSteps() {
    byId("previous").disabled = before() === undefined;
    byId("next").disabled = after() === undefined;
  }

  function go(person) {
    history.replaceState(null, "", links[person]);
    show(person);
  }

  function filter() {
    const sought = byId("search").value.trim().toLowerCase();
    const names = data.people.map((name) => name.toLowerCase());
    chips.forEach((chip, person) => {
      chip.hidden = !names[person].includes(sought) || (byId("flagged-only").checked && !flagged.has(person));
    });
    found = [...chips.keys()].filter((person) => !chips[person].hidden);
    byId("found").textContent = `${found.length} of ${chips.length} shown; ${flagged.size} flagged`;
    const best = found.find((person) => names[person] === sought) ?? (found.includes(current) ? current : found[0]);
    if (best !== undefined && best !== current) go(best);
    updateSteps();
  }

  function follow() {
    const person = links.indexOf(location.hash);
    if (person < 0) return;
    show(person);
    byId("participants").scrollIntoView();
  }

  byId("search").oninput = byId("flagged-only").onchange = filter;
  byId("previous").onclick = () => go(before());
  byId("next").onclick = () => go(after());
  addEventListener("hashchange", follow);
  filter();
  show(current);
  // The plots above push this section down as they are drawn.
  report.drawn.push(Promise.all(report.drawn).then(follow));
})();
