// The timeline's state and controls: what is in view, what is selected, and the details of it.

const NARROWEST_VIEW = 40;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

class Timeline {
  constructor(root, events) {
    this.events = events;
    this.canvas = root.querySelector("canvas");
    this.scroller = root.querySelector(".scroller");
    this.spacer = root.querySelector(".spacer");
    this.details = root.querySelector(".details");
    this.hint = [...this.details.childNodes];
    this.coreChoice = root.querySelector("select");
    this.unmarkButton = root.querySelector("[data-unmark]");
    this.painter = new Painter(this);
    this.hovered = this.selected = this.markedLine = -1;
    this.marked = this.marquee = null;
    this.from = 0;
    this.to = events.cycles;
    this.layOut();
    this.listen(root);
  }

  get cyclesPerPixel() {
    return (this.to - this.from) / (this.width - GUTTER);
  }

  x(time) {
    return GUTTER + (time - this.from) / this.cyclesPerPixel;
  }

  time(x) {
    return this.from + (x - GUTTER) * this.cyclesPerPixel;
  }

  y(lane) {
    return this.tops.get(lane) - this.scroller.scrollTop;
  }

  layOut() {
    const wanted = this.coreChoice.value;
    this.tops = new Map();
    this.leaders = new Set();
    let top = AXIS - CORE_GAP / 2 + 0.5;
    let core = null;
    for (const lane of this.events.lanes) {
      if (wanted && wanted !== lane.kind && wanted !== String(lane.group)) continue;
      if (lane.core !== core) {
        this.leaders.add(lane);
        top += CORE_GAP;
        core = lane.core;
      }
      this.tops.set(lane, top);
      top += ROW;
    }
    this.height = Math.min(top + CORE_GAP, Math.max(240, Math.round(innerHeight * 0.56)));
    this.scroller.style.height = this.canvas.style.height = `${this.height}px`;
    this.spacer.style.height = `${top + CORE_GAP - this.height}px`;
    this.width = Math.max(this.scroller.clientWidth, GUTTER + 1);
    this.redraw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.painter.paint();
    });
  }

  show(from, to) {
    const span = Math.min(Math.max(to - from, NARROWEST_VIEW), this.events.cycles);
    this.from = Math.min(Math.max((from + to - span) / 2, 0), this.events.cycles - span);
    this.to = this.from + span;
    this.redraw();
  }

  zoom(factor, x = (GUTTER + this.width) / 2) {
    const fixed = this.time(x);
    factor = Math.max(factor, NARROWEST_VIEW / (this.to - this.from));
    this.show(fixed - (fixed - this.from) * factor, fixed + (this.to - fixed) * factor);
  }

  pan(pixels) {
    const shift = pixels * this.cyclesPerPixel;
    this.show(this.from + shift, this.to + shift);
  }

  /** Dims everything but the instructions of one source line and of its calls; -1 dims nothing. */
  mark(line) {
    const { events } = this;
    this.markedLine = line;
    this.marked = line < 0 ? null : events.runningTotal((step) => events.linesOf(step).includes(line));
    this.unmarkButton.hidden = line < 0;
    if (line >= 0) this.unmarkButton.textContent = `Only ${events.lines[line].label} ✕`;
    this.redraw();
  }

  select(index) {
    this.selected = index;
    this.describe(index);
    this.redraw();
  }

  /** Selects an event and brings it into view. */
  reveal(index) {
    if (index < 0) return;
    const { start, end } = this.events;
    const lane = this.events.laneOf(index);
    if (!this.tops.has(lane)) {
      this.coreChoice.value = "";
      this.layOut();
    }
    if (this.y(lane) < AXIS || this.y(lane) + ROW > this.height) {
      this.scroller.scrollTop = this.tops.get(lane) - this.height / 2;
    }
    if (end[index] < this.from || start[index] > this.to) {
      this.pan(this.x(end[index]) - (GUTTER + this.width) / 2);
    }
    this.select(index);
  }

  eventAt(x, y) {
    const lane = [...this.tops.keys()].find((row) => y >= this.y(row) && y < this.y(row) + ROW);
    if (!lane || x < GUTTER || y < AXIS) return -1;
    return this.events.near(lane, this.time(x), 3 * this.cyclesPerPixel);
  }

  describe(index) {
    this.details.classList.toggle("telling", index >= 0);
    this.details.classList.toggle("pinned", this.selected >= 0);
    if (index < 0) return this.details.replaceChildren(...this.hint);
    const { events } = this;
    const cycles = Math.round(events.end[index] - events.start[index]);
    const when = formatTime(events.start[index] / events.mhz, 0.001);
    const length = `${formatTime(cycles / events.mhz, 0.001)} (${cycles.toLocaleString("en")} cycles)`;
    const rows = [this.row("", index), element("p", element("span", "Time"), `${length} from ${when}`)];
    if (events.causeOf(index) >= 0) rows.push(this.row("Waited for", events.causeOf(index)));
    if (events.setOf(index) >= 0) rows.push(this.row("Released by", events.setOf(index)));
    this.details.replaceChildren(...rows);
  }

  row(heading, index) {
    const step = this.events.stepOf(index);
    const [line, ...callers] = this.events.linesOf(step);
    const name = element(heading ? "button" : "b", step.name);
    if (heading) name.addEventListener("click", () => this.reveal(index));
    const link = (to) => Object.assign(element("a", this.events.lines[to].label), { href: `#site-${to}` });
    const from = callers.flatMap((caller) => [" from ", link(caller)]);
    const code = element("code", this.events.lines[line].text);
    const where = ` on ${this.events.laneOf(index).core} ${step.pipe}`;
    const detail = step.detail ? `, ${step.detail}` : "";
    const title = element("span", heading || "Instruction");
    return element("p", title, name, `${where}${detail} at `, link(line), ...from, " ", code);
  }

  listen(root) {
    const { canvas } = this;
    this.resizes = new ResizeObserver(() => this.layOut());
    this.resizes.observe(root);
    this.scroller.addEventListener("scroll", () => this.redraw());
    this.coreChoice.addEventListener("change", () => this.layOut());
    this.unmarkButton.addEventListener("click", () => this.mark(-1));
    for (const button of root.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoom(Number(button.dataset.zoom)));
    }
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.onKey(event));
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = { x: event.offsetX, y: event.offsetY, selecting: event.shiftKey, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => {
      const { drag, marquee } = this;
      this.drag = this.marquee = null;
      if (marquee) this.show(this.time(Math.min(...marquee)), this.time(Math.max(...marquee)));
      else if (drag && !drag.moved) this.select(this.eventAt(event.offsetX, event.offsetY));
    });
    canvas.addEventListener("pointercancel", () => (this.drag = this.marquee = null));
    canvas.addEventListener("pointerleave", () => {
      this.hovered = -1;
      this.pointerX = undefined;
      this.select(this.selected);
    });
    canvas.addEventListener("dblclick", () => {
      if (this.selected < 0) return;
      const [start, end] = [this.events.start[this.selected], this.events.end[this.selected]];
      this.show(start - 2 * (end - start), end + 2 * (end - start));
    });
  }

  onWheel(event) {
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 120), event.offsetX);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.pan(event.deltaX);
    } else {
      return;
    }
    event.preventDefault();
  }

  onMove({ offsetX: x, offsetY: y }) {
    const { drag } = this;
    this.pointerX = Math.max(x, GUTTER);
    if (!drag) {
      this.hovered = this.eventAt(x, y);
      if (this.selected < 0) this.describe(this.hovered);
    } else if (drag.moved || Math.hypot(x - drag.x, y - drag.y) > 3) {
      drag.moved = true;
      if (drag.selecting) {
        this.marquee = [drag.x, x];
      } else {
        this.pan(drag.x - x);
        this.scroller.scrollTop += drag.y - y;
        Object.assign(drag, { x, y });
      }
    }
    this.redraw();
  }

  onKey(event) {
    const { events, selected } = this;
    const move = (direction) => {
      if (selected >= 0) this.reveal(events.neighbour(events.laneOf(selected), selected, direction));
      else this.reveal(this.eventNearStart());
    };
    const action = {
      w: () => this.zoom(0.7, this.pointerX),
      s: () => this.zoom(1 / 0.7, this.pointerX),
      a: () => this.pan(-120),
      d: () => this.pan(120),
      0: () => this.show(0, events.cycles),
      arrowleft: () => move(-1),
      arrowright: () => move(1),
      arrowup: () => this.changeLane(-1),
      arrowdown: () => this.changeLane(1),
      enter: () => selected >= 0 && this.reveal(events.causeOf(selected)),
      escape: () => this.select(-1),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    this.details.parentNode.scrollIntoView({ block: "nearest" });
  }

  /** Selects the event nearest in time on the next lane that has any. */
  changeLane(direction) {
    const { events, selected } = this;
    if (selected < 0) return this.reveal(this.eventNearStart());
    const lanes = [...this.tops.keys()];
    const time = (events.start[selected] + events.end[selected]) / 2;
    for (let n = lanes.indexOf(events.laneOf(selected)) + direction; lanes[n]; n += direction) {
      const index = events.near(lanes[n], time, Infinity);
      if (index >= 0) return this.reveal(index);
    }
  }

  eventNearStart() {
    const found = [...this.tops.keys()].map((lane) => this.events.near(lane, this.from, Infinity));
    return found.find((index) => index >= 0) ?? -1;
  }
}
