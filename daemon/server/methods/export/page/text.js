/* Figures as text, and text as elements. Nothing on the page is ever parsed as HTML. */
/* exported byId, element, tableRow, formatCount, formatAmount, formatPercent, formatChange,
   changeClass, plural */
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/* Each cell is a text, or an element that is ready. */
function tableRow(tag, cells) {
  return element("tr", "", ...cells.map((cell) => cell.tagName ? cell : element(tag, "", cell)));
}

const formatCount = (count) => Math.round(count).toLocaleString("en-US");
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatPercent = (percent) =>
  percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;

function formatAmount(amount, unit) {
  if (unit !== "ns" || amount === 0)
    return formatCount(amount);
  const [size, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => amount >= size) ||
    [1, "ns"];
  return `${(amount / size).toFixed(amount < 100 * size ? 2 : 1)} ${name}`;
}

/* The difference, and how it compares with what was there before. */
function formatChange(before, after, unit) {
  const sign = after > before ? "+" : after < before ? "−" : "";
  const size = Math.abs(after - before);
  const relative = !size ? "0%" : !before ? "new" : !after ? "gone" :
    `${sign}${(100 * size / before).toFixed(1)}%`;
  return {absolute: sign + formatAmount(size, unit), relative};
}

function changeClass(before, after, significant) {
  return !significant ? "noise" : after > before ? "more" : "less";
}
