/* Fills in the page, joins its controls to the graph, and keeps their settings in the URL. */
/* global byId, DARK, describeFrame, Graph, labelOf, legendOf, plural, Profile, ROOT, Search,
   showHeading, showTable */
"use strict";

function levellingNote({data: {frames}}) {
  return frames.levelled ? "Stacks that differ by a frame in the two builds are drawn as one." : "";
}

function leftOutNote({count, data: {frames}}) {
  if (frames.left_out)
    return `Left out to keep this page quick: ${plural(frames.left_out, "frame")}, each at most ` +
      `${Number(frames.widest_left_out.toPrecision(2))}% of the graph. Their cost still counts ` +
      "in their callers. To see them, export again with --focus or another filter.";
  return count === 1 ? "No samples pass the filters." : "";
}

function showTip(frame, x, y) {
  const tip = byId("tip");
  const gap = 14;
  const {clientWidth, clientHeight} = document.documentElement;
  tip.hidden = frame === null;
  if (tip.hidden)
    return;
  tip.replaceChildren(...describeFrame(profile, frame));
  const fitsBelow = y + gap + tip.offsetHeight < clientHeight;
  tip.style.left = `${Math.max(0, Math.min(x + gap, clientWidth - tip.offsetWidth - gap))}px`;
  tip.style.top = `${Math.max(0, fitsBelow ? y + gap : y - gap - tip.offsetHeight)}px`;
}

/* Text on a canvas cannot be selected, so the chosen frame's name also stands under it. */
function showChoice(frame) {
  byId("chosen").textContent = frame === ROOT ? "" : labelOf(profile.name(frame));
  byId("reset").disabled = graph.zoom === ROOT;
}

function copyName(event) {
  const {selectionStart, selectionEnd} = document.activeElement;
  if (graph.chosen === ROOT || String(getSelection()) || selectionStart !== selectionEnd)
    return;
  event.clipboardData.setData("text/plain", profile.name(graph.chosen).text);
  event.preventDefault();
}

function addressOfSettings() {
  const settings = Object.entries({
    zoom: graph.zoom === ROOT ? "" : `${graph.zoom}:${profile.name(graph.zoom).text}`,
    search: search.text,
    width: byId("width").value === "both" ? "" : byId("width").value,
  });
  return `#${new URLSearchParams(settings.filter(([, value]) => value))}`;
}

/* The state tells the page's own entries in the history from an address that the reader typed. */
const OWN_ENTRY = "zoom";
const saveSettings = () => history.replaceState(OWN_ENTRY, "", addressOfSettings());

/* A page that was exported anew has other frame numbers, which the name gives away. */
function frameOfSetting(setting) {
  const [, number, text] = /^(\d+):(.*)$/s.exec(setting) || [];
  return number < profile.count && profile.name(Number(number)).text === text ?
    Number(number) : ROOT;
}

function applyWidth(name) {
  const side = profile.compares ? ["old", "new"].indexOf(name) : -1;
  byId("width").value = side < 0 ? "both" : name;
  graph.setWidths(side < 0 ? profile.sides : [profile.sides[side]]);
}

/* Back and Forward go through the zooms, and leave the search and the widths as they are. */
function restoreSettings(onlyZoom) {
  const settings = new URLSearchParams(location.hash.slice(1));
  graph.zoom = frameOfSetting(settings.get("zoom"));
  applyWidth(onlyZoom ? byId("width").value : settings.get("width"));
  search.run(onlyZoom ? search.input.value : settings.get("search") || "");
  saveSettings();
}

function showLegend() {
  byId("legend").replaceChildren(...legendOf(profile));
}

/* In the search box, Esc first clears the text. */
function backOut(event) {
  if (event.key !== "Escape" || (event.target === search.input && search.input.value))
    return;
  if (graph.zoom === ROOT)
    search.type("");
  else
    graph.zoomOut();
}

const profile = new Profile(JSON.parse(byId("profile").textContent));
showHeading(profile);
showLegend();
byId("left-out").textContent = [leftOutNote(profile), levellingNote(profile)].join(" ").trim();
byId("width-choice").hidden = !profile.compares;
showTable(profile, (name) => search.showName(name));

const graph = new Graph(profile, {
  describe: showTip,
  chose: showChoice,
  zoomed: () => history.pushState(OWN_ENTRY, "", addressOfSettings()),
});
const search = new Search(profile, graph, saveSettings);
restoreSettings(false);
byId("reset").addEventListener("click", () => graph.zoomOut());
byId("width").addEventListener("change", ({target}) => {
  applyWidth(target.value);
  search.type(search.input.value);
});
document.addEventListener("keydown", backOut);
document.addEventListener("copy", copyName);
window.addEventListener("popstate", ({state}) => restoreSettings(state === OWN_ENTRY));
DARK.addEventListener("change", () => {
  showLegend();
  graph.draw();
});
