/* Figures as text, and text as elements. Nothing on the page is ever parsed as HTML. */
/* exported byId, element, tableRow, formatCount, formatAmount, formatPercent, formatChange,
   changeClass, directionOf, labelOf, plural, scaleFor */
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

const labelOf = ({text, inlined}) => inlined ? `${text} [${inlined}]` : text;

/* Like printf, and unlike toFixed, this rounds an exact tie to the even digit. */
function rounded(size, decimals) {
  const isTie = size * 2 ** (decimals + 1) % 2 === 1;
  const unit = 10 ** decimals;
  return (isTie ? 2 * Math.round(size * unit / 2) / unit : size).toFixed(decimals)
    .replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

function signed(number, decimals) {
  const digits = rounded(Math.abs(number), decimals);
  return (!/[1-9]/.test(digits) ? "" : number < 0 ? "−" : "+") + digits;
}

const formatCount = (count) => rounded(count, 0);
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatPercent = (percent) => `${rounded(percent, 2)}%`;

/* One unit for amounts that stand together, by the rule of client/render/figures.c. */
function scaleFor(unit, ...amounts) {
  const largest = Math.max(0, ...amounts);
  const named = {ns: [" ns", " µs", " ms", " s"], bytes: [" B", " KiB", " MiB", " GiB", " TiB"]};
  const suffixes = named[unit] || ["", " K", " M", " G", " T", " P"];
  const step = unit === "bytes" ? 1024 : 1000;
  let power = 0;
  if (largest < (named[unit] ? 1e4 : 1e7))
    return {divisor: 1, decimals: 0, suffix: suffixes[0]};
  while (power + 1 < suffixes.length && largest / step ** power >= 1e4)
    power++;
  const divisor = step ** power;
  return {divisor, decimals: largest / divisor < 100 ? 2 : 1, suffix: suffixes[power]};
}

const formatAmount = (amount, {divisor, decimals, suffix}) =>
  rounded(amount / divisor, decimals) + suffix;

/* The difference, and how it compares with what was there before. */
function formatChange(before, after, {divisor, decimals, suffix}) {
  const ratio = before === after ? 1 : after / before;
  const growth = ratio >= 10 ? `${rounded(ratio, ratio < 100 ? 1 : 0)}x` :
    `${signed((ratio - 1) * 100, 1)}%`;
  return {
    absolute: signed((after - before) / divisor, decimals) + suffix,
    relative: !before === !after ? growth : before ? "gone" : "new",
  };
}

const directionOf = (cell) => cell?.significant ? Math.sign(cell.judged_change) : 0;
const changeClass = (direction) => ["less", "noise", "more"][direction + 1];
