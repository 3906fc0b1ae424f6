/*
 * What a frame looks like. Change runs from blue to orange, which stay apart in each common kind of
 * colour blindness. Stripes and outlines say the rest, so that no meaning rests on hue alone.
 */
/* global element, ROOT */
/* exported lookOf, paintBox, legendOf, palette, DARK */
"use strict";

const DARK = matchMedia("(prefers-color-scheme: dark)");
/* The colours of binaries are Okabe and Ito's, lightened or darkened to carry text. */
const LIGHT_PALETTE = {
  ink: "#14171a", stripe: "#ffffff99", blank: "#fff",
  neutral: [226, 228, 231], more: [244, 132, 32], less: [84, 162, 232],
  binaries: ["#f2bb54", "#8ecdf0", "#6fc9ae", "#f3ec8a", "#e0aac9"], otherBinaries: "#cfd3d8",
};
const DARK_PALETTE = {
  ink: "#f4f6f8", stripe: "#00000059", blank: "#14171a",
  neutral: [62, 66, 71], more: [178, 82, 6], less: [28, 106, 186],
  binaries: ["#8f6200", "#1f6a96", "#0b7057", "#6b6614", "#8c4a6f"], otherBinaries: "#4a5057",
};
const palette = () => DARK.matches ? DARK_PALETTE : LIGHT_PALETTE;
const WITHIN_NOISE = 0.16;

function blend(to, part) {
  return `rgb(${palette().neutral.map((from, i) => Math.round(from + (to[i] - from) * part))})`;
}

/* Half or twice the cost has the full colour. */
function lookOfChange(before, after, direction) {
  const size = Math.min(1, 2 * Math.abs(after - before) / (Math.max(before, after) || 1));
  return {
    fill: blend((direction || after - before) > 0 ? palette().more : palette().less,
      direction ? 0.3 + 0.7 * size : WITHIN_NOISE * size),
    stripes: !before === !after ? 0 : before ? -1 : 1,
  };
}

let colouredBinaries;

/* The binaries that cover most of the graph get a colour each. */
function largestBinaries(profile) {
  if (colouredBinaries)
    return colouredBinaries;
  const areas = new Map();
  for (let frame = ROOT + 1; frame < profile.count; frame++) {
    const {dso} = profile.name(frame);
    areas.set(dso, (areas.get(dso) || 0) + profile.sides[0].total[frame]);
  }
  colouredBinaries = [...areas.keys()].sort((a, b) => areas.get(b) - areas.get(a))
    .slice(0, palette().binaries.length);
  return colouredBinaries;
}

function lookOf(profile, frame) {
  if (profile.compares)
    return lookOfChange(...profile.totals(frame), profile.direction(frame));
  const rank = largestBinaries(profile).indexOf(profile.name(frame).dso);
  return {fill: palette().binaries[rank] || palette().otherBinaries};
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
  context.strokeStyle = palette().stripe;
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
    context.strokeStyle = palette().ink;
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
    afters.map((after) => lookOfChange(100, after, significant ? Math.sign(after - 100) : 0));
  const entries = profile.compares ? [
    ["costs more (up to twice or over)", ...changes(true, 105, 140, 200)],
    ["costs less (down to half or under)", ...changes(true, 95, 72, 50)],
    ["within noise", ...changes(false, 50, 100, 200)],
    ["new", lookOfChange(0, 1, 1)],
    ["gone", lookOfChange(1, 0, -1)],
  ] : largestBinaries(profile).map((dso, rank) => [dso, {fill: palette().binaries[rank]}]);
  if (entries.length === palette().binaries.length && !profile.compares)
    entries.push(["other binaries", {fill: palette().otherBinaries}]);
  return [...entries, ["search match", {fill: palette().blank, outline: 1}]].map(legendEntry);
}
