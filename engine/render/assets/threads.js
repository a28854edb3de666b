// The canvas timeline. Each column of pixels is filled as high as its time was busy, so a short span never looks longer
// than it was. Times are nanoseconds.

class Threads {
  static LANE = 28;
  static AXIS = 24;
  static NARROWEST = 200;
  static HINT = "Drag to zoom in, or use + and − and the arrow keys. Point at a span to see what it is.";

  constructor(figure) {
    const box = figure.querySelector(".tracks");
    const labels = box.dataset.labels.split("\n");
    this.groups = [...figure.querySelectorAll(".legend li")];
    this.lanes = [...box.querySelectorAll(".names div")].map((name) => {
      const numbers = name.dataset.spans.split(",").map(Number);
      const spans = [];
      for (let i = 0, from = 0; i < numbers.length; i += 5) {
        from += numbers[i];
        const [length, group, label, busy] = numbers.slice(i + 1, i + 5);
        spans.push({ from, to: from + length, group, label: labels[label], average: busy >= 0, full: busy < 0 ? 1 : busy / 1000 });
      }
      return spans;
    });
    const all = this.lanes.flat();
    this.first = all.reduce((least, span) => Math.min(least, span.from), Infinity);
    this.last = all.reduce((most, span) => Math.max(most, span.to), 0);
    this.canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel: `Timeline. ${Threads.HINT}` });
    this.canvas.style.height = `${this.lanes.length * Threads.LANE + Threads.AXIS}px`;
    this.status = element("div", { className: "status", ariaLive: "polite" }, Threads.HINT);
    box.before(element("div", { className: "tools" }, button("Zoom in", () => this.zoom(0.5)),
      button("Zoom out", () => this.zoom(2)), button("Reset zoom", () => this.show(this.first, this.last))));
    box.append(this.canvas);
    figure.insertBefore(this.status, figure.querySelector(".remark"));
    this.show(this.first, this.last);
    this.listen();
  }

  static time(nanoseconds, step = nanoseconds / 100) {
    const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, least]) => nanoseconds >= least) ?? ["ns", 1];
    const decimals = step > 0 ? Math.ceil(Math.log10(size / step) - 1e-9) : 0;
    return `${(nanoseconds / size).toFixed(Math.min(Math.max(decimals, 0), 9))} ${unit}`;
  }

  timeAt(event) {
    const { left, width } = this.canvas.getBoundingClientRect();
    return this.from + Math.min(Math.max((event.clientX - left) / width, 0), 1) * (this.to - this.from);
  }

  listen() {
    const on = (type, act) => this.canvas.addEventListener(type, act, { passive: false });
    on("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.selection = [this.timeAt(event), this.timeAt(event)];
    });
    on("pointermove", (event) => {
      if (!this.selection) return this.describe(event);
      this.selection[1] = this.timeAt(event);
      this.draw();
    });
    on("pointerup", (event) => {
      const [from, to] = (this.selection ?? [0, 0]).sort((a, b) => a - b);
      this.selection = null;
      if (to - from > (4 * (this.to - this.from)) / this.canvas.clientWidth) this.show(from, to);
      else this.draw();
      this.describe(event);
    });
    on("pointercancel", () => (this.selection = null));
    on("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event));
    });
    on("keydown", (event) => {
      const pan = (share) => () => this.show(...[this.from, this.to].map((end) => end + share * (this.to - this.from)));
      const act = { "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2), ArrowLeft: pan(-0.25),
        ArrowRight: pan(0.25), Escape: () => this.show(this.first, this.last) }[event.key];
      if (!act || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      act();
    });
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    new MutationObserver(() => this.draw()).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    this.show(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  show(from, to) {
    const width = Math.min(Math.max(to - from, Threads.NARROWEST), this.last - this.first);
    this.from = Math.min(Math.max(from, this.first), this.last - width);
    this.to = this.from + width;
    Object.assign(this.canvas.dataset, { from: this.from / 1e9, to: this.to / 1e9 });
    this.draw();
  }

  // Tells of the spans under the pointer, or else of the nearest within a few pixels.
  describe(event) {
    const spans = this.lanes[Math.floor(event.offsetY / Threads.LANE)] ?? [];
    const time = this.timeAt(event);
    const distance = (span) => Math.max(span.from - time, time - span.to, 0);
    const least = spans.reduce((best, span) => Math.min(best, distance(span)), Infinity);
    const near = least <= (4 * (this.to - this.from)) / this.canvas.clientWidth;
    const sentences = spans.filter((span) => near && distance(span) === least).slice(0, 4).map((span) => {
      const length = span.to > span.from ? Threads.time((span.to - span.from) * span.full) : "";
      const slice = span.average ? ` in a slice of ${Threads.time(span.to - span.from)}` : "";
      const parts = [span.label, length + slice, `at ${Threads.time(span.from, 1000)}`].filter(Boolean);
      return `${this.groups[span.group].textContent}: ${parts.join(", ")}.`;
    });
    this.status.textContent = sentences.join(" ") || Threads.HINT;
  }

  draw() {
    const { canvas } = this;
    const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
    if (width === 0) return;
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    const style = getComputedStyle(canvas);
    const paint = {
      pen: canvas.getContext("2d"), width,
      x: (time) => ((time - this.from) / (this.to - this.from)) * width,
      colour: (name) => style.getPropertyValue(name).trim(),
      hues: this.groups.map((group) => getComputedStyle(group).getPropertyValue("--hue").trim()),
    };
    paint.pen.scale(ratio, ratio);
    Object.assign(paint.pen, { font: `11px ${style.fontFamily}`, textBaseline: "middle" });
    this.lanes.forEach((spans, lane) => {
      const seen = spans.filter((span) => span.to >= this.from && span.from <= this.to);
      this.fillLane(paint, seen, lane * Threads.LANE + 2, Threads.LANE - 4);
      this.labelLane(paint, seen, lane * Threads.LANE + 2, Threads.LANE - 4);
    });
    this.drawAxis(paint, height - Threads.AXIS);
    if (!this.selection) return;
    paint.pen.fillStyle = "rgb(69 133 230 / .25)";
    paint.pen.fillRect(paint.x(this.selection[0]), 0, paint.x(this.selection[1]) - paint.x(this.selection[0]), height);
  }

  fillLane({ pen, width, x, colour, hues }, spans, top, height) {
    pen.fillStyle = colour("--panel");
    pen.fillRect(0, top, width, height);
    const busy = [];
    for (const span of spans) {
      const [left, right] = [Math.max(x(span.from), 0), Math.min(x(span.to), width)];
      const columns = (busy[span.group] ??= new Float32Array(width + 1));
      if (span.from === span.to) columns[Math.floor(left)] = 1;
      for (let column = Math.floor(left); column < right; column++) {
        columns[column] += span.full * (Math.min(right, column + 1) - Math.max(left, column));
      }
    }
    const used = new Float32Array(width + 1);
    busy.forEach((columns, group) => {
      pen.fillStyle = hues[group];
      columns.forEach((share, column) => {
        const shown = Math.min(share > 0 ? Math.max(share * height, 1) : 0, height - used[column]);
        used[column] += shown;
        if (shown > 0) pen.fillRect(column, top + height - used[column], 1, shown);
      });
    });
  }

  labelLane({ pen, width, x, colour }, spans, top, height) {
    const [paper, ink] = [colour("--paper"), colour("--ink")];
    spans.forEach((span, i) => {
      const isMark = span.from === span.to;
      const left = Math.max(x(span.from), 0);
      const room = Math.min(isMark ? x(spans[i + 1]?.from ?? this.to) : x(span.to), width) - left;
      if (span.average || room < 4) return;
      pen.fillStyle = paper;
      if (!isMark && left > 0) pen.fillRect(left, top, 1, height);
      if (room < 30) return;
      pen.save();
      pen.beginPath();
      pen.rect(left, top, room - 2, height);
      pen.clip();
      pen.fillStyle = isMark ? ink : "#0b0e12";
      pen.fillText(span.label || this.groups[span.group].textContent, left + 4, top + height / 2);
      pen.restore();
    });
  }

  drawAxis({ pen, width, x, colour }, top) {
    const step = roundStep(Math.max(((this.to - this.from) * 110) / width, 1));
    pen.fillStyle = colour("--soft");
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
      const label = time > 0 ? Threads.time(time, step) : "0";
      pen.fillRect(Math.floor(x(time)), top, 1, 6);
      if (x(time) + pen.measureText(label).width < width) pen.fillText(label, x(time) + 1, top + 15);
    }
  }
}

enhance("figure.threads", (figure) => new Threads(figure));
