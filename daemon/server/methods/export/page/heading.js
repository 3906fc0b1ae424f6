/* What stands above the graph: the recordings, the verdict, the filters, totals and warnings. */
/* global byId, describeChange, element, formatAmount, plural, ROOT, scaleFor */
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

function totalsOf(amounts, units, samples, significant) {
  const scales = units.map((unit) => scaleFor(unit, ...amounts));
  const totals = amounts.map((amount, side) =>
    `${formatAmount(amount, scales[side])} (${plural(samples[side], "sample")})`);
  return [totals.join(" → "), ...amounts.length < 2 || units[0] !== units[1] ? [] :
    [", ", describeChange(amounts, scales[1], significant)]];
}

/* With filters, the graph is of a part, whose change need not be that of the whole. */
function showTotals(profile) {
  const {sides, filters} = profile.data;
  const column = (list, key) => list.map((side) => side[key]);
  const events = [...new Set(column(sides, "event"))].join(" → ");
  const samples = profile.sides.map((side) => side.samples[ROOT]);
  const isPart = sides.some((side, i) => side.samples !== samples[i]);
  const whole = totalsOf(column(sides, "period"), column(sides, "unit"), column(sides, "samples"),
    sides[1]?.significant);
  byId("filters").hidden = !filters.length;
  byId("filters").append("Made with ", element("code", "", filters.join(" ")));
  byId("summary").append(`${events}: `, ...!isPart ? whole : totalsOf(profile.totals(ROOT),
    column(profile.sides, "unit"), samples, profile.significant.has(ROOT)));
  if (isPart)
    byId("whole").append("Shares are of the whole recording: ", ...whole);
}

function showFindings(findings) {
  const [verdict, ...causes] = (findings || "").trim().split("\n\n");
  byId("verdict").textContent = verdict;
  byId("causes").textContent = causes.join("\n\n");
}

function showHeading(profile) {
  const {sides, findings, warnings} = profile.data;
  const box = byId("warnings");
  document.title = byId("title").textContent = sideNames(sides).join(" → ");
  showFindings(findings);
  showTotals(profile);
  box.hidden = !warnings.length;
  box.querySelector("summary").textContent = plural(warnings.length, "warning");
  box.querySelector("ul").append(...warnings.map((warning) => element("li", "", warning)));
}
