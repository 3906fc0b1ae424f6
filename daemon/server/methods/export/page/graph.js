/* Lays out and draws the frames that are in view, and follows the pointer and the keys. */
/* global byId, labelOf, lookOf, paintBox, palette, ROOT */
/* exported Graph */
"use strict";

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.3;
const NARROWEST_LABEL = 26;
const FADED = 0.35;

class Graph {
  /*
   * `listener` has describe(frame, x, y), where a null frame means none, chose(frame), and
   * zoomed(), for when the reader has zoomed. The graph is empty until setWidths() is called.
   */
  constructor(profile, listener) {
    Object.assign(this, {profile, listener, zoom: ROOT, matches: null});
    /* The cursor's frame has the tip. The chosen frame is the last that keys or a click picked. */
    Object.assign(this, {cursor: null, chosen: ROOT, pointer: null});
    this.canvas = byId("graph");
    this.viewport = byId("viewport");
    this.listen();
  }

  listen() {
    const {canvas, viewport} = this;
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.hover(null));
    canvas.addEventListener("click", (event) => this.click(event));
    canvas.addEventListener("keydown", (event) => this.press(event));
    document.addEventListener("focusout", () => this.pointer || this.point(null));
    document.addEventListener("scroll", () => this.followScroll(), {capture: true});
    window.addEventListener("resize", () => this.layOut());
    new ResizeObserver(() => this.draw()).observe(viewport);
  }

  /* `pointer` has clientX and clientY, or is null when the pointer has left. */
  hover(pointer) {
    this.pointer = pointer;
    this.point(pointer && this.frameAt(pointer), pointer?.clientX, pointer?.clientY);
  }

  /* The graph neither scrolls nor shrinks, so that the frame stays under the pointer. */
  click(pointer) {
    const frame = this.frameAt(pointer);
    if (frame === null)
      return;
    /* A canvas leaves the selection alone, which Ctrl-C would then copy in place of the name. */
    getSelection().removeAllRanges();
    this.zoomTo(frame, this.viewport.scrollTop + this.viewport.clientHeight);
    this.hover(pointer);
  }

  followScroll() {
    this.draw();
    if (this.pointer)
      this.hover(this.pointer);
    else if (this.cursor !== null)
      this.pointAt(this.cursor);
  }

  /* A frame is as wide as its cost on these sides together. */
  setWidths(sides) {
    const {count, parent} = this.profile;
    const filled = new Float64Array(count);
    this.width = Float64Array.from(parent, (_, frame) =>
      sides.reduce((sum, side) => sum + side.total[frame], 0));
    this.start = new Float64Array(count);
    for (let frame = ROOT + 1; frame < count; frame++) {
      this.start[frame] = this.start[parent[frame]] + filled[parent[frame]];
      filled[parent[frame]] += this.width[frame];
    }
    while (this.zoom !== ROOT && !this.width[this.zoom])
      this.zoom = parent[this.zoom];
    this.layOut();
    this.reveal(this.zoom);
    this.choose(this.zoom);
    this.hover(null);
  }

  zoomTo(frame, leastHeight) {
    const isNew = frame !== this.zoom;
    this.zoom = frame;
    this.layOut(leastHeight);
    this.choose(frame);
    if (isNew)
      this.listener.zoomed();
  }

  zoomOut() {
    const from = this.chosen;
    this.zoomTo(ROOT);
    this.goTo(this.boxOf(from) ? from : ROOT);
  }

  choose(frame) {
    this.chosen = frame;
    this.draw();
    this.listener.chose(frame);
  }

  /*
   * Frames that are too narrow for this zoom, and all below them, get no box. A box is measured in
   * parts of the whole width, because that changes whenever a scroll bar comes or goes.
   */
  layOut(leastHeight = 0) {
    const {profile, zoom} = this;
    const scale = 1 / this.width[zoom];
    const narrowest = NARROWEST_BOX / (innerWidth || 1);
    this.rows = Array.from({length: profile.depth[zoom] + 1}, () => []);
    for (let frame = zoom; frame >= ROOT; frame = profile.parent[frame])
      this.rows[profile.depth[frame]].push({frame, x: 0, width: 1});
    for (let frame = zoom + 1; frame < profile.end[zoom];) {
      const width = this.width[frame] * scale;
      const x = (this.start[frame] - this.start[zoom]) * scale;
      if (width >= narrowest) {
        this.rows[profile.depth[frame]] = this.rows[profile.depth[frame]] || [];
        this.rows[profile.depth[frame]].push({frame, x, width});
      }
      frame = width >= narrowest ? frame + 1 : profile.end[frame];
    }
    this.height = Math.max(leastHeight, this.rows.length * ROW_HEIGHT);
    byId("extent").style.height = `${this.height}px`;
    this.draw();
  }

  draw() {
    const {canvas, viewport} = this;
    const height = Math.min(viewport.clientHeight, this.height);
    canvas.style.height = `${height}px`;
    this.pixels = viewport.clientWidth;
    canvas.width = this.pixels * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext("2d");
    const top = viewport.scrollTop;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    for (let row = Math.floor(top / ROW_HEIGHT); row * ROW_HEIGHT < top + height; row++)
      for (const box of this.rows[row] || [])
        this.drawBox(context, box, row * ROW_HEIGHT - top);
  }

  drawBox(context, {frame, ...parts}, y) {
    const [x, width] = [parts.x * this.pixels, parts.width * this.pixels];
    const matches = this.matches && this.matches.has(frame);
    const isMarked = frame === this.cursor || (frame === this.chosen && frame !== this.zoom);
    const outline = isMarked ? 2 : matches ? 1 : 0;
    const faded = !outline && (this.matches || frame < this.zoom);
    const box = {x, y, width: width > 3 ? width - 1 : width, height: ROW_HEIGHT - 1};
    context.globalAlpha = faded ? FADED : 1;
    paintBox(context, box, {...lookOf(this.profile, frame), outline});
    if (width < NARROWEST_LABEL)
      return;
    context.globalAlpha = faded ? 2 * FADED : 1;
    context.fillStyle = palette().ink;
    context.fillText(Graph.fit(context, labelOf(this.profile.name(frame)), width - 8), x + 4,
      y + ROW_HEIGHT / 2);
  }

  /*
   * The function's own name stays longest. Before it go template arguments, a mark such as
   * [inlined], parameters, and scopes from the left.
   */
  static fit(context, label, room) {
    const widthOf = (text) => context.measureText(text).width;
    const folds = [[/(?<!operator<?)<[^<>]*>/g, "‹…›"], [/ \[inlined[^\]]*\]$/, ""],
      [/(?<=[^.:\s])\([^()]+\)( const)?$/, ""], [/^…?[^:./]*(::|[./])(?=.*[a-z_]{2})/i, "…"]];
    let text = label;
    for (const [pattern, replacement] of folds)
      for (let last; text !== last && widthOf(text) > room;)
        [last, text] = [text, text.replace(pattern, replacement)];
    const own = text.replace(/^…/, "");
    let fitted = text;
    for (let length = own.length, width; length && (width = widthOf(fitted)) > room;
      fitted = length ? `${own.slice(0, length >> 1)}…${own.slice((length >> 1) - length)}` : "")
      length = Math.min(length - 1, Math.floor(length * room / width));
    return fitted;
  }

  frameAt({clientX, clientY}) {
    const {left, top, bottom} = this.canvas.getBoundingClientRect();
    const row = this.rows[Math.floor((clientY - top + this.viewport.scrollTop) / ROW_HEIGHT)];
    const part = (clientX - left) / this.pixels;
    if (!row || clientY < top || clientY >= bottom)
      return null;
    return row.find(({x, width}) => part >= x && part < x + width)?.frame ?? null;
  }

  point(frame, x, y) {
    if (frame !== this.cursor) {
      this.cursor = frame;
      this.draw();
    }
    this.listener.describe(frame, x, y);
  }

  /* Scrolls so that the frame is in view, with some of its callers and callees. */
  reveal(frame) {
    const {viewport} = this;
    const y = this.profile.depth[frame] * ROW_HEIGHT;
    const lowest = y - viewport.clientHeight * 0.6;
    viewport.scrollTop = Math.max(lowest, Math.min(viewport.scrollTop, y - 2 * ROW_HEIGHT));
  }

  /* In a small window, the graph can lie partly or wholly outside it. */
  scrollPageTo(frame) {
    const top = this.viewport.getBoundingClientRect().top - this.viewport.scrollTop +
      this.profile.depth[frame] * ROW_HEIGHT;
    scrollBy(0, Math.min(top - ROW_HEIGHT, Math.max(0, top + 3 * ROW_HEIGHT - innerHeight)));
  }

  boxOf(frame) {
    return this.rows[this.profile.depth[frame]]?.find((box) => box.frame === frame);
  }

  /* Puts the cursor on a frame, with the widest zoom that shows it if this one does not. */
  goTo(frame) {
    const {parent} = this.profile;
    if (!this.boxOf(frame)) {
      let around = frame;
      while (around !== ROOT && this.width[parent[around]] < 200 * this.width[frame])
        around = parent[around];
      this.zoomTo(around);
    }
    this.reveal(frame);
    this.scrollPageTo(frame);
    this.choose(frame);
    this.pointer = null;
    this.pointAt(frame);
  }

  /* Shows the tip at a frame, unless that is scrolled out of view. */
  pointAt(frame) {
    const box = this.boxOf(frame);
    const {left, top, bottom} = this.viewport.getBoundingClientRect();
    const y = top + (this.profile.depth[frame] + 0.5) * ROW_HEIGHT - this.viewport.scrollTop;
    if (box && y >= Math.max(top, 0) && y < bottom)
      this.point(frame, left + (box.x + Math.min(box.width / 2, 0.2)) * this.pixels, y);
    else
      this.point(null);
  }

  neighbour(frame, step) {
    const row = this.rows[this.profile.depth[frame]] || [];
    return row[row.indexOf(this.boxOf(frame)) + step]?.frame;
  }

  widestChild(frame) {
    const shown = new Set((this.rows[this.profile.depth[frame] + 1] || []).map((box) => box.frame));
    return this.profile.children(frame).filter((child) => shown.has(child))
      .sort((a, b) => this.width[b] - this.width[a])[0];
  }

  press(event) {
    const from = this.cursor ?? this.chosen;
    const zoomTo = (frame) => {
      this.zoomTo(frame);
      return from;
    };
    const move = {
      ArrowUp: () => Math.max(ROOT, this.profile.parent[from]),
      ArrowDown: () => this.widestChild(from),
      ArrowLeft: () => this.neighbour(from, -1),
      ArrowRight: () => this.neighbour(from, 1),
      Enter: () => zoomTo(from),
    }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey)
      return;
    event.preventDefault();
    getSelection().removeAllRanges();
    this.goTo(move() ?? from);
  }

  /* `frames` is undefined for no search. Returns those that have a width, the widest first. */
  highlight(frames) {
    this.matches = frames && new Set(frames);
    this.choose(this.zoom);
    this.hover(null);
    return (frames || []).filter((frame) => this.width[frame])
      .sort((a, b) => this.width[b] - this.width[a]);
  }
}
