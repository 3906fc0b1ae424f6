/* The search box: marks the frames that match, and goes through them. */
/* global byId, formatCount, formatPercent, labelOf, plural */
/* exported Search */
"use strict";

/* Names are full of what is special in a pattern, so only /this/ is taken as one. */
function testOf(text) {
  const pattern = /^\/(.+)\/$/.exec(text);
  const regex = pattern && new RegExp(pattern[1], "i");
  const passes = (name) =>
    regex ? regex.test(name) : name.toLowerCase().includes(text.toLowerCase());
  return (name) => [name.text, labelOf(name), name.function, name.was].filter(Boolean).some(passes);
}

const escapedForPattern = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

class Search {
  /* `onChange` is called when the reader has changed the text. */
  constructor(profile, graph, onChange) {
    Object.assign(this, {profile, graph, onChange, input: byId("search"), hits: [], at: -1});
    this.input.addEventListener("input", () => this.type(this.input.value));
    this.input.addEventListener("keydown", ({key, shiftKey}) =>
      key === "Enter" && this.step(shiftKey ? -1 : 1));
    document.addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== this.input) {
        event.preventDefault();
        this.input.focus();
        this.input.select();
      }
    });
  }

  get text() {
    return this.input.value.trim();
  }

  type(text) {
    this.run(text);
    this.onChange();
  }

  run(text) {
    let problem = "";
    this.input.value = text;
    try {
      this.found = this.text ? this.profile.find(testOf(this.text)) : null;
    } catch (error) {
      this.found = null;
      problem = error.message;
    }
    this.hits = this.graph.highlight(this.found?.frames);
    this.at = -1;
    byId("found").textContent = problem || this.tally();
  }

  tally() {
    if (!this.found)
      return "";
    const place = this.at < 0 ? "" : `${formatCount(this.at + 1)} of `;
    const bound = this.profile.data.frames.left_out ? "at least " : "";
    return `${place}${plural(this.hits.length, "frame")}: ${bound}` +
      this.found.shares.map(formatPercent).join(" → ");
  }

  step(by) {
    if (!this.hits.length)
      return;
    this.at = (Math.max(this.at, by < 0 ? 0 : -1) + by + this.hits.length) % this.hits.length;
    this.graph.goTo(this.hits[this.at]);
    byId("found").textContent = this.tally();
  }

  showName(number) {
    this.type(`/^${escapedForPattern(this.profile.data.names[number].text)}$/`);
    this.input.focus();
    this.step(1);
  }
}
