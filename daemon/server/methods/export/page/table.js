/* The table under the graph, and the figures of one frame. */
/* global byId, changeClass, element, formatAmount, formatChange, formatCount, formatPercent,
   directionOf, labelOf, plural, scaleFor, tableRow */
/* exported showTable, describeChange, describeFrame */
"use strict";

const FIRST_ROWS = 25;
const MORE_ROWS = 200;

function verdictOf(direction, before, after) {
  if (!direction)
    return "within noise";
  return direction === Math.sign(after - before) ? "significant" :
    `${direction > 0 ? "slower" : "faster"} at equal speed of the machine`;
}

function placeOf(name) {
  return [name.function, name.dso, name.was && `was ${name.was}`].filter(Boolean).join(" · ");
}

function changeCells([before, after], scale) {
  const className = changeClass(directionOf(after));
  const {absolute, relative} = formatChange(before.period, after.period, scale);
  return [element("td", className, absolute), element("td", className, relative),
    element("td", after.significant ? "" : "noise",
      verdictOf(directionOf(after), before.period, after.period))];
}

function rowOf(data, row, scales, onChoice) {
  const name = data.names[row.name];
  const text = Object.assign(element("span", "name", labelOf(name)), {title: name.text});
  const button = element("button", "", "Find");
  button.setAttribute("aria-label", `Find in the graph: ${name.text}`);
  button.addEventListener("click", () => onChoice(row.name));
  text.addEventListener("dblclick", () => getSelection().selectAllChildren(text));
  return tableRow("td", [
    element("td", "", text, " ", element("span", "faint", placeOf(name)), button),
    ...row.sides.flatMap((cell, side) =>
      [formatAmount(cell.period, scales[side]), formatPercent(cell.share)]),
    ...row.sides.length > 1 ? changeCells(row.sides, scales[1]) :
      [formatCount(row.sides[0].samples)],
  ]);
}

function tableNote({data, compares}, shown) {
  const all = data.rows.length + data.rows_left_out;
  const notes = shown < all ? [`${formatCount(shown)} of ${plural(all, "row")}.`] : [];
  if (data.rows_left_out)
    notes.push(`This page holds the first ${formatCount(data.rows.length)};`,
      `perfq ${compares ? "diff" : "report"} --json gives all.`);
  if (compares)
    notes.push(data.noise_from_runs ? "Noise is judged by the spread between runs." :
      "Noise is judged from one run a side; several runs also show the spread between runs.");
  return notes.join(" ");
}

/* `onChoice` gets the number of the name that was clicked. */
function showTable(profile, onChoice) {
  const {data, compares} = profile;
  const body = byId("table").tBodies[0];
  const periods = data.rows.flatMap((row) => row.sides.map((cell) => cell.period));
  const scales = data.sides.map(({unit}) => scaleFor(unit, ...periods));
  const addRows = (count) => {
    const rows = data.rows.slice(body.rows.length, body.rows.length + count);
    body.append(...rows.map((row) => rowOf(data, row, scales, onChoice)));
    byId("more").hidden = body.rows.length === data.rows.length;
    byId("table-note").textContent = tableNote(profile, body.rows.length);
  };
  byId("table-title").textContent = `${compares ? "Change in own" : "Own"} cost, without callees`;
  byId("table").tHead.append(tableRow("th", [data.by_line ? "Line" : "Function", ...compares ?
    ["Old", "Share", "New", "Share", "Change", "Relative", "Verdict"] :
    ["Cost", "Share", "Samples"]]));
  byId("table").classList.toggle("compares", compares);
  byId("more").addEventListener("click", () => addRows(MORE_ROWS));
  addRows(FIRST_ROWS);
}

function describeChange([before, after], scale, direction) {
  const {absolute, relative} = formatChange(before, after, scale);
  return element("span", changeClass(direction),
    `${absolute} (${relative}), ${verdictOf(direction, before, after)}`);
}

function describeFrame(profile, frame) {
  const name = profile.name(frame);
  const labels = profile.compares ? ["old", "new"] : [""];
  const totals = profile.totals(frame);
  const scales = profile.sides.map(({unit}) => scaleFor(unit, ...totals));
  const figures = profile.sides.map(({total, self, samples}, side) => tableRow("td", [
    labels[side], formatAmount(total[frame], scales[side]),
    formatPercent(profile.share(side, total[frame])),
    formatAmount(self[frame], scales[side]), formatCount(samples[frame]),
  ]));
  return [
    element("strong", "", labelOf(name)),
    element("div", "faint", placeOf(name)),
    element("table", "", tableRow("th", ["", "Total", "Share", "Own", "Samples"]), ...figures),
    profile.compares ? describeChange(totals, scales[1], profile.direction(frame)) : "",
  ];
}
