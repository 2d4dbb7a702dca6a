// One launch's instructions, as typed arrays sorted by lane and then by time (in cycles).

class Events {
  /** Unpacks what packing.py wrote. */
  static async load(meta, text) {
    const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Events(meta, new Uint8Array(await new Response(stream).arrayBuffer()));
  }

  constructor(meta, planes) {
    Object.assign(this, meta);
    const count = (this.count = planes.length / 20);
    const [gap, length, step, set, cause] = [0, 1, 2, 3, 4].map((column) => {
      const values = new Int32Array(count);
      for (let byte = 0; byte < 4; byte++) {
        const plane = planes.subarray((column * 4 + byte) * count);
        for (let i = 0; i < count; i++) values[i] |= plane[i] << (8 * byte);
      }
      return values;
    });
    this.step = step;
    this.toSet = set;
    this.toCause = cause;
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    for (const lane of this.lanes) {
      for (let i = lane.first, now = 0; i < lane.stop; i++) {
        this.start[i] = now + gap[i] * this.tick;
        this.end[i] = now = this.start[i] + length[i] * this.tick;
      }
    }
    this.working = this.runningTotal((step) => step.role === "work");
    this.waiting = this.runningTotal((step) => step.role === "wait");
  }

  /** Prefix sums of the chosen steps' time, so that any span costs two look-ups. */
  runningTotal(chosen) {
    const counts = this.steps.map(chosen);
    const total = new Float64Array(this.count + 1);
    for (let i = 0; i < this.count; i++) {
      total[i + 1] = total[i] + (counts[this.step[i]] ? this.end[i] - this.start[i] : 0);
    }
    return total;
  }

  /** The first event of `lane`, from `low` on, that ends after `time`. */
  after(lane, time, low = lane.first) {
    let high = lane.stop;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.end[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** A running total's value at `time`, where `index` is `after(lane, time)`. */
  totalAt(total, lane, index, time) {
    const partly = index < lane.stop && total[index + 1] > total[index];
    return total[index] + (partly ? Math.max(0, time - this.start[index]) : 0);
  }

  /** The event of `lane` that takes time and lies nearest to `time`, within `reach`; or -1. */
  near(lane, time, reach) {
    const from = this.after(lane, time);
    const next = this.neighbour(lane, from - 1, 1);
    const previous = this.neighbour(lane, from, -1);
    const ahead = next < 0 ? Infinity : this.start[next] - time;
    const behind = previous < 0 ? Infinity : time - this.end[previous];
    if (Math.min(ahead, behind) > reach) return -1;
    return ahead <= behind ? next : previous;
  }

  /** The next event of `lane` in `direction` that takes time, or -1. */
  neighbour(lane, index, direction) {
    for (let i = index + direction; i >= lane.first && i < lane.stop; i += direction) {
      if (this.end[i] > this.start[i]) return i;
    }
    return -1;
  }

  stepOf(index) {
    return this.steps[this.step[index]];
  }

  /** The line that issued a step, and then its callers. */
  linesOf(step) {
    return this.chains[step.chain];
  }

  laneOf(index) {
    return this.lanes.find((lane) => index < lane.stop);
  }

  /** The set that released a wait, or -1. */
  setOf(index) {
    return this.toSet[index] ? index + this.toSet[index] : -1;
  }

  /** The work that a wait waited for, or -1. */
  causeOf(index) {
    return this.toCause[index] ? index + this.toCause[index] : -1;
  }
}
