/* The page's figures. Frames are numbered depth first, so a subtree is a range of numbers. */
/* exported Profile, ROOT */
"use strict";

const ROOT = 0;

class Profile {
  constructor(data) {
    const {parent, name, sides} = data.frames;
    Object.assign(this, {data, parent, nameOf: name, count: parent.length});
    this.compares = sides.length > 1;
    this.sides = sides.map((columns, side) => Profile.meansOf(data, columns, data.sides[side]));
    this.depth = new Uint32Array(this.count);
    this.end = Uint32Array.from(parent, (_, frame) => frame + 1);
    for (let frame = ROOT + 1; frame < this.count; frame++)
      this.depth[frame] = this.depth[parent[frame]] + 1;
    for (let frame = this.count - 1; frame > ROOT; frame--)
      this.end[parent[frame]] = Math.max(this.end[parent[frame]], this.end[frame]);
  }

  /* Sides can differ in their number of runs, so they are compared by the mean of a run,
     or of a unit of work. */
  static meansOf(data, columns, {files, samples, period, unit, work}) {
    const mean = (sum) => sum / (work ?? files.length);
    return {
      total: columns.total.map(mean),
      self: columns.self.map(mean),
      samples: columns.samples,
      whole: data.by_samples ? mean(samples) : period,
      unit: data.by_samples ? "samples" : unit,
    };
  }

  name(frame) {
    return frame === ROOT ? {text: "all"} : this.data.names[this.nameOf[frame]];
  }

  /* 1 for a significant growth, -1 for a significant gain, and 0 within noise. */
  direction(frame) {
    return this.data.frames.directions?.[frame] || 0;
  }

  totals(frame) {
    return this.sides.map((side) => side.total[frame]);
  }

  children(frame) {
    const children = [];
    for (let child = frame + 1; child < this.end[frame]; child = this.end[child])
      children.push(child);
    return children;
  }

  /* The frames whose name passes the test, and each side's share in them, counted once. */
  find(test) {
    const passes = this.data.names.map(test);
    const frames = [];
    const sums = this.sides.map(() => 0);
    for (let frame = ROOT + 1, covered = 0; frame < this.count; frame++) {
      if (!passes[this.nameOf[frame]])
        continue;
      frames.push(frame);
      if (frame < covered)
        continue;
      covered = this.end[frame];
      this.totals(frame).forEach((total, side) => sums[side] += total);
    }
    return {frames, shares: sums.map((sum, side) => this.share(side, sum))};
  }

  share(side, amount) {
    return amount && 100 * amount / this.sides[side].whole;
  }
}
