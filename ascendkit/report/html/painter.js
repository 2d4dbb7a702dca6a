// Draws the visible part of a timeline. A frame's cost follows its pixels, not its instructions.

const GUTTER = 118;
const AXIS = 24;
const ROW = 18;
const CORE_GAP = 7;

function formatTime(microseconds, resolution = microseconds / 1000) {
  const digits = Math.min(4, Math.max(0, Math.ceil(-Math.log10(resolution || 1))));
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${microseconds.toLocaleString("en", options)} µs`;
}

class Painter {
  constructor(view) {
    this.view = view;
    this.events = view.events;
    this.pen = view.canvas.getContext("2d");
  }

  paint() {
    const { view, pen } = this;
    const { canvas, width, height } = view;
    const ratio = window.devicePixelRatio;
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    pen.scale(ratio, ratio);
    const style = getComputedStyle(canvas);
    const colours = new Map();
    this.colour = (name) => {
      if (!colours.has(name)) colours.set(name, style.getPropertyValue(`--${name}`));
      return colours.get(name);
    };
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";

    const rows = [...view.tops.keys()].filter((lane) => {
      return view.y(lane) + ROW > AXIS && view.y(lane) < height;
    });
    const ticks = this.ticks();
    for (const tick of ticks) this.box("rule", Math.round(tick.x), AXIS, 1, height);
    for (const lane of rows) this.lane(lane, view.y(lane));
    this.focus(view.hovered);
    this.focus(view.selected);
    if (view.marquee) {
      const [from, to] = view.marquee;
      this.box("accent", from, AXIS, to - from, height, 0.2);
    }
    this.labels(rows);
    this.box("panel", 0, 0, width, AXIS);
    this.box("rule", 0, AXIS - 1, width, 1);
    this.text("muted", "modelled time", 8, AXIS / 2);
    for (const tick of ticks) this.text("muted", tick.text, tick.x + 3, AXIS / 2);
  }

  box(colour, x, y, width, height, alpha = 1) {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  text(colour, text, x, y) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(text, x, y);
  }

  ticks() {
    const { view } = this;
    const { mhz } = this.events;
    const least = (110 * view.cyclesPerPixel) / mhz;
    const power = 10 ** Math.floor(Math.log10(least));
    const spacing = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const ticks = [];
    for (let n = Math.ceil(view.from / mhz / spacing); n * spacing * mhz <= view.to; n++) {
      ticks.push({ x: view.x(n * spacing * mhz), text: formatTime(n * spacing, spacing) });
    }
    return ticks;
  }

  labels(rows) {
    this.box("panel", 0, 0, GUTTER - 1, this.view.height);
    for (const lane of rows) {
      const y = this.view.y(lane);
      if (this.view.leaders.has(lane)) {
        this.box("rule", 0, y - Math.ceil(CORE_GAP / 2), this.view.width, 1);
        this.text("text", lane.core, 8, y + ROW / 2);
      }
      this.box(lane.pipe, 60, y + 5, 8, 8);
      this.text("muted", lane.pipe, 74, y + ROW / 2);
    }
  }

  lane(lane, y) {
    const { events, view } = this;
    const first = events.after(lane, view.from);
    const stop = Math.min(lane.stop, events.after(lane, view.to) + 1);
    if (stop - first > view.width) this.density(lane, y, first);
    else for (let i = first; i < stop; i++) this.event(lane, y, i);
  }

  /** Too many events to tell apart: each column shows how much of its time was work. */
  density(lane, y, first) {
    const { events, view } = this;
    const layers = [
      { total: events.waiting, colour: "wait", alpha: 1 },
      { total: events.working, colour: lane.pipe, alpha: view.marked ? 0.2 : 1 },
    ];
    if (view.marked) layers.push({ total: view.marked, colour: lane.pipe, alpha: 1 });
    const edges = [];
    for (let x = GUTTER, index = first; x <= view.width; x++) {
      edges.push((index = events.after(lane, view.time(x), index)));
    }
    const full = ROW - 2;
    for (const { total, colour, alpha } of layers) {
      const at = (column) => events.totalAt(total, lane, edges[column], view.time(GUTTER + column));
      let before = at(0);
      let runStart = 0;
      let runHeight = 0;
      for (let column = 0; column < edges.length; column++) {
        const now = column + 1 < edges.length ? at(column + 1) : before;
        const share = (now - before) / view.cyclesPerPixel;
        const height = share > 1e-9 ? Math.max(1, Math.round(share * full)) : 0;
        before = now;
        if (height === runHeight) continue;
        const top = y + 1 + (colour === "wait" ? 0 : full - runHeight);
        if (runHeight) this.box(colour, GUTTER + runStart, top, column - runStart, runHeight, alpha);
        runStart = column;
        runHeight = height;
      }
    }
  }

  event(lane, y, index) {
    const { events, view } = this;
    if (events.end[index] === events.start[index]) return;
    const [left, right] = this.span(index);
    const width = right - left > 4 ? right - left - 1 : Math.max(right - left, 0.4);
    const step = events.stepOf(index);
    const alpha = view.marked && !events.linesOf(step).includes(view.markedLine) ? 0.2 : 1;
    let label = step.name;
    if (step.role === "wait") {
      this.box("wait", left, y + 1, width, ROW - 2, alpha);
      const cause = events.causeOf(index);
      const waitedFor = cause < 0 ? events.setOf(index) : cause;
      if (waitedFor >= 0) {
        const { pipe } = events.stepOf(waitedFor);
        this.box(pipe, left, y + ROW - 3, width, 2, alpha);
        label = `waits for ${pipe}`;
      }
    } else {
      this.box(lane.pipe, left, y + 1, width, ROW - 2, alpha);
    }
    if (width > 30 && alpha === 1 && this.pen.measureText(label).width < width - 6) {
      this.text(step.role === "wait" ? "muted" : "on-pipe", label, left + 3, y + ROW / 2);
    }
  }

  span(index) {
    const { events, view } = this;
    const clamp = (x) => Math.min(Math.max(x, GUTTER - 2), view.width + 2);
    return [clamp(view.x(events.start[index])), clamp(view.x(events.end[index]))];
  }

  /** Outlines an event and, for a wait, draws an arrow from the work that it waited for. */
  focus(index) {
    if (index < 0) return;
    const { events, view, pen } = this;
    pen.strokeStyle = pen.fillStyle = this.colour("text");
    pen.lineWidth = 1.5;
    const outline = (event) => {
      const [left, right] = this.span(event);
      const y = view.y(events.laneOf(event));
      pen.strokeRect(left, y + 1, Math.max(right - left, 1), ROW - 2);
      return [right, y + ROW / 2];
    };
    const [toX, toY] = outline(index);
    const cause = events.causeOf(index);
    if (cause < 0 || !view.tops.has(events.laneOf(cause))) return;
    const [fromX, fromY] = outline(cause);
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    pen.bezierCurveTo(fromX + 26, fromY, toX + 26, toY, toX + 6, toY);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(toX, toY);
    pen.lineTo(toX + 8, toY - 4);
    pen.lineTo(toX + 8, toY + 4);
    pen.fill();
  }
}
