/* What stands above the graph: the recordings, the verdict, the filters, totals and warnings. */
/* global byId, describeChange, directionOf, element, formatAmount, plural, ROOT, scaleFor */
/* exported showHeading */
"use strict";

/* The shortest ends of the paths that tell the sides apart. */
function sideNames(sides) {
  const paths = sides.map(({files}) => files[0].split("/"));
  const tails = (length) => paths.map((path) => path.slice(-length).join("/"));
  const length = paths[0].findIndex((_, i) => new Set(tails(i + 1)).size === paths.length) + 1;
  return tails(length || 1).map((tail, side) => sides[side].files.length === 1 ? tail :
    `${tail} and ${plural(sides[side].files.length - 1, "more run")}`);
}

function totalsOf(amounts, units, samples, direction) {
  const scales = units.map((unit) => scaleFor(unit, ...amounts));
  const totals = amounts.map((amount, side) =>
    `${formatAmount(amount, scales[side])} (${plural(samples[side], "sample")})`);
  return [totals.join(" → "), ...amounts.length < 2 || units[0] !== units[1] ? [] :
    [", ", describeChange(amounts, scales[1], direction)]];
}

/* With filters, the graph is of a part, whose change need not be that of the whole. */
function showTotals(profile) {
  const {sides, filters} = profile.data;
  const column = (list, key) => list.map((side) => side[key]);
  const events = [...new Set(column(sides, "event"))].join(" → ");
  const samples = profile.sides.map((side) => side.samples[ROOT]);
  const isPart = sides.some((side, i) => side.samples !== samples[i]);
  const whole = totalsOf(column(sides, "period"), column(sides, "unit"), column(sides, "samples"),
    directionOf(sides[1]));
  byId("filters").hidden = !filters.length;
  byId("filters").append("Made with ", element("code", "", filters.join(" ")));
  byId("summary").append(profile.compares ? `${events}, as measured: ` : `${events}: `);
  byId("summary").append(...!isPart ? whole : totalsOf(profile.totals(ROOT),
    column(profile.sides, "unit"), samples, profile.direction(ROOT)));
  if (isPart)
    byId("whole").append("Shares are of the whole recording: ", ...whole);
}

function showFindings(findings) {
  const [verdict, ...causes] = findings.trim().split("\n\n");
  byId("verdict").textContent = verdict;
  byId("causes").textContent = causes.join("\n\n");
}

/* The gravest warning of a kind stands for it, and unfolds to the others. */
function warningOfKind(code, warnings) {
  const [first, ...others] = warnings.filter((warning) => warning.code === code)
    .sort((a, b) => b.share - a.share).map((warning) => warning.message);
  return element("li", "", `${first} [${code}]`, !others.length ? "" :
    element("details", "", element("summary", "", `${others.length} more`),
      ...others.map((message) => element("div", "", message))));
}

function showHeading(profile) {
  const {sides, findings, warnings} = profile.data;
  const codes = [...new Set(warnings.map((warning) => warning.code))];
  const box = byId("warnings");
  document.title = byId("title").textContent = sideNames(sides).join(" → ");
  showFindings(findings);
  showTotals(profile);
  box.hidden = !codes.length;
  box.querySelector("summary").textContent = plural(codes.length, "warning");
  box.querySelector("ul").append(...codes.map((code) => warningOfKind(code, warnings)));
}
