/* Fills in the page, and joins its controls to the graph. */
/* global byId, changeClass, describeFrame, element, formatAmount, formatChange, formatPercent,
   Graph, legendOf, plural, Profile, ROOT, showTable, verdictOf */
"use strict";

/* The shortest ends of the paths that tell the sides apart. */
function sideNames(sides) {
  const paths = sides.map(({files}) => files[0].split("/"));
  const tails = (length) => paths.map((path) => path.slice(-length).join("/"));
  const length = paths[0].findIndex((_, i) => new Set(tails(i + 1)).size === paths.length) + 1;
  return tails(length || 1).map((tail, side) => sides[side].files.length === 1 ? tail :
    `${tail} and ${plural(sides[side].files.length - 1, "more run")}`);
}

function showHeading({sides, warnings}) {
  const [first, second] = sides;
  const events = new Set(sides.map((side) => side.event));
  const totals = sides.map(({period, unit, samples}) =>
    `${formatAmount(period, unit)} (${plural(samples, "sample")})`);
  document.title = byId("title").textContent = sideNames(sides).join(" → ");
  byId("summary").append(`${[...events].join(" → ")}: ${totals.join(" → ")}`);
  if (second) {
    const {absolute, relative} = formatChange(first.period, second.period, second.unit);
    byId("summary").append(", ",
      element("span", changeClass(first.period, second.period, second.significant),
        `${absolute} (${relative}), ${verdictOf(second.significant)}`));
  }
  const box = byId("warnings");
  box.hidden = !warnings.length;
  box.querySelector("summary").textContent = plural(warnings.length, "warning");
  box.querySelector("ul").append(...warnings.map((warning) => element("li", "", warning)));
}

function leftOutNote({count, data: {frames}}) {
  if (frames.left_out)
    return `Left out to keep this page quick: ${plural(frames.left_out, "frame")}, each at most ` +
      `${Number(frames.widest_left_out.toPrecision(2))}% of the graph. Their cost still counts ` +
      "in their callers. To see them, export again with --focus or another filter.";
  return count === 1 ? "No samples pass the filters." : "";
}

function showTip(profile, frame, x, y) {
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

/* Names are full of what is special in a pattern, so only /this/ is taken as one. */
function testOf(text) {
  const pattern = /^\/(.+)\/$/.exec(text);
  const regex = pattern && new RegExp(pattern[1]);
  const passes = (name) =>
    regex ? regex.test(name) : name.toLowerCase().includes(text.toLowerCase());
  return (name) => [name.text, name.function, name.was].filter(Boolean).some(passes);
}

class Search {
  constructor(profile, graph) {
    Object.assign(this, {profile, graph, input: byId("search"), test: null, hits: [], next: 0});
    this.input.addEventListener("input", () => this.read());
    this.input.addEventListener("blur", () => graph.point(null));
    this.input.addEventListener("keydown", ({key}) => key === "Enter" && this.step());
    document.addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== this.input) {
        event.preventDefault();
        this.input.focus();
        this.input.select();
      }
    });
  }

  read() {
    try {
      this.run(this.input.value ? testOf(this.input.value) : null);
    } catch (error) {
      this.run(null);
      byId("found").textContent = error.message;
    }
  }

  run(test) {
    const found = test && this.profile.find(test);
    const bound = this.profile.data.frames.left_out ? "at least " : "";
    Object.assign(this, {test, hits: this.graph.highlight(found && found.frames), next: 0});
    byId("found").textContent = !found ? "" :
      `${plural(found.frames.length, "frame")}: ${bound}` +
      found.shares.map(formatPercent).join(" → ");
  }

  step() {
    if (this.hits.length)
      this.graph.goTo(this.hits[this.next++ % this.hits.length]);
  }

  showName(number) {
    this.input.value = this.profile.data.names[number].text;
    this.run((_, other) => other === number);
    this.input.scrollIntoView({block: "nearest"});
    this.graph.canvas.focus({preventScroll: true});
    this.step();
  }
}

const profile = new Profile(JSON.parse(byId("profile").textContent));
showHeading(profile.data);
byId("legend").append(...legendOf(profile));
byId("left-out").textContent = leftOutNote(profile);
byId("width-choice").hidden = !profile.compares;
showTable(profile, (name) => search.showName(name));

const graph = new Graph(profile, {
  describe: (frame, x, y) => showTip(profile, frame, x, y),
  zoomed: (frame) => byId("reset").disabled = frame === ROOT,
});
const search = new Search(profile, graph);
byId("reset").addEventListener("click", () => graph.zoomTo(ROOT));
byId("width").addEventListener("change", ({target: {value}}) => {
  graph.setWidths(value === "both" ? profile.sides : [profile.sides[value]]);
  search.run(search.test);
});
