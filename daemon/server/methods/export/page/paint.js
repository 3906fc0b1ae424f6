/*
 * What a frame looks like. Change runs from blue to orange, which stay apart in each common kind of
 * colour blindness. Stripes and outlines say the rest, so that no meaning rests on hue alone.
 */
/* global element, ROOT */
/* exported lookOf, paintBox, legendOf, INK */
"use strict";

const INK = "#14171a";
const NEUTRAL = [226, 228, 231];
const MORE = [244, 132, 32];
const LESS = [84, 162, 232];
const WITHIN_NOISE = 0.16;

function blend(to, part) {
  return `rgb(${NEUTRAL.map((from, i) => Math.round(from + (to[i] - from) * part))})`;
}

/* Half or twice the cost has the full colour. */
function lookOfChange(before, after, significant) {
  const size = Math.min(1, 2 * Math.abs(after - before) / (Math.max(before, after) || 1));
  return {
    fill: blend(after > before ? MORE : LESS, significant ? 0.3 + 0.7 * size : WITHIN_NOISE * size),
    stripes: !before === !after ? 0 : before ? -1 : 1,
  };
}

/* The binaries with most frames get a colour each: Okabe and Ito's, lightened to carry text. */
const BINARY_COLOURS = ["#f2bb54", "#8ecdf0", "#6fc9ae", "#f3ec8a", "#e0aac9"];
const OTHER_BINARIES = "#cfd3d8";
let binaryColours;

function coloursOfBinaries(profile) {
  if (binaryColours)
    return binaryColours;
  const areas = new Map();
  for (let frame = ROOT + 1; frame < profile.count; frame++) {
    const {dso} = profile.name(frame);
    areas.set(dso, (areas.get(dso) || 0) + profile.sides[0].total[frame]);
  }
  const largest = [...areas].sort((a, b) => b[1] - a[1]).slice(0, BINARY_COLOURS.length);
  binaryColours = new Map(largest.map(([dso], rank) => [dso, BINARY_COLOURS[rank]]));
  return binaryColours;
}

function lookOf(profile, frame) {
  if (profile.compares)
    return lookOfChange(...profile.totals(frame), profile.significant.has(frame));
  return {fill: coloursOfBinaries(profile).get(profile.name(frame).dso) || OTHER_BINARIES};
}

function paintStripes(context, {x, y, width, height}, slant) {
  context.save();
  context.beginPath();
  context.rect(x, y, width, height);
  context.clip();
  context.beginPath();
  for (let at = x - height; at < x + width + height; at += 7) {
    context.moveTo(at, y + height);
    context.lineTo(at + slant * height, y);
  }
  context.strokeStyle = "#ffffff99";
  context.lineWidth = 2;
  context.stroke();
  context.restore();
}

function paintBox(context, box, {fill, stripes, outline}) {
  context.fillStyle = fill;
  context.fillRect(box.x, box.y, box.width, box.height);
  if (stripes && box.width > 3)
    paintStripes(context, box, stripes);
  if (outline) {
    context.strokeStyle = INK;
    context.lineWidth = outline;
    context.strokeRect(box.x + outline / 2, box.y + outline / 2,
      Math.max(0, box.width - outline), box.height - outline);
  }
}

function legendEntry([label, ...looks]) {
  const swatch = Object.assign(element("canvas", ""), {width: 20 * looks.length, height: 14});
  looks.forEach((look, i) =>
    paintBox(swatch.getContext("2d"), {x: 20 * i, y: 0, width: 20, height: 14}, look));
  return element("li", "", swatch, label);
}

function legendOf(profile) {
  const changes = (significant, ...afters) =>
    afters.map((after) => lookOfChange(100, after, significant));
  const entries = profile.compares ? [
    ["costs more (up to twice or over)", ...changes(true, 105, 140, 200)],
    ["costs less (down to half or under)", ...changes(true, 95, 72, 50)],
    ["within noise", ...changes(false, 50, 100, 200)],
    ["new", lookOfChange(0, 1, true)],
    ["gone", lookOfChange(1, 0, true)],
  ] : [...coloursOfBinaries(profile)].map(([dso, fill]) => [dso, {fill}]);
  if (entries.length === BINARY_COLOURS.length && !profile.compares)
    entries.push(["other binaries", {fill: OTHER_BINARIES}]);
  return [...entries, ["search match", {fill: "#fff", outline: 1}]].map(legendEntry);
}
