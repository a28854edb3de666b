// Zoom, search and keys for the flame graph and the timeline. Places are percentages of the whole.

const LEAST_LABEL_PIXELS = 28;
const LEAST_EDGED_PIXELS = 4;
const NARROWEST_VIEW = 2e-4; // beyond this, the rounding of places would show

const middle = (frame) => frame.x + frame.w / 2;
const covers = (frame, place) => frame.x <= place && place <= frame.x + frame.w;

// Levels of frames, of which a window from `from` to `from + width` is in view.
class Frames {
  constructor(figure, name, hint) {
    this.box = figure.querySelector(".frames");
    this.levels = [...this.box.children].map((level, depth) =>
      [...level.children].map((node) => {
        const place = (property) => Number(node.style.getPropertyValue(property));
        return { node, depth, x: place("--x"), w: place("--w") };
      }),
    );
    this.all = this.levels.flat();
    this.byNode = new Map(this.all.map((frame) => [frame.node, frame]));
    this.from = 0;
    this.width = 100;
    this.hint = hint;
    this.status = element("div", { className: "status" }, hint);
    this.tools = element("div", { className: "tools" });
    figure.querySelector(":scope > div").before(this.tools);
    figure.insertBefore(this.status, figure.querySelector(".remark"));
    Object.assign(this.box, { role: "application", ariaLabel: `${name}. Arrow keys move, Enter zooms, Escape resets.` });
    this.makeCurrent(this.all[0]);
    this.listen();
    new ResizeObserver(() => this.place()).observe(this.box);
  }

  listen() {
    const on = (type, act) => this.box.addEventListener(type, (event) => act(this.byNode.get(event.target), event));
    on("pointerover", (frame) => frame && this.describe(frame));
    on("pointerleave", () => this.describe(this.chosen));
    on("focusin", (frame) => frame && this.choose(frame));
    on("keydown", (frame, event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key, frame)) event.preventDefault();
    });
  }

  // Only one frame is a tab stop.
  makeCurrent(frame) {
    if (this.current) this.current.node.tabIndex = -1;
    this.current = frame;
    frame.node.tabIndex = 0;
  }

  choose(frame) {
    this.makeCurrent(frame);
    this.chosen = frame;
    this.describe(frame);
  }

  focus(frame) {
    this.choose(frame);
    if (frame.node.hidden) this.show(middle(frame) - this.width / 2, this.width);
    frame.node.focus({ preventScroll: true });
  }

  describe(frame) {
    const link = frame?.node.dataset.link;
    this.status.replaceChildren(frame ? frame.node.title : this.hint);
    if (link) this.status.append(" · ", element("a", { href: link }, "details"));
  }

  press(key, frame) {
    const beside = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const below = { ArrowUp: -1, ArrowDown: 1 }[key];
    let next;
    if (beside) next = this.levels[frame.depth][this.levels[frame.depth].indexOf(frame) + beside];
    else if (below) next = this.nearest(this.levels[frame.depth + below] ?? [], frame);
    else if (key === "Enter" || key === " ") this.zoomTo(frame);
    else if (key === "Escape") this.reset();
    else return false;
    if (next) this.focus(next);
    return true;
  }

  show(from, width) {
    this.width = Math.min(100, Math.max(width, NARROWEST_VIEW));
    this.from = Math.min(100 - this.width, Math.max(from, 0));
    this.resetButton.disabled = this.width === 100;
    this.place();
  }

  reset() {
    this.show(0, 100);
  }

  addResetButton() {
    this.resetButton = Object.assign(button("Reset zoom", () => this.reset()), { disabled: true });
    this.tools.append(this.resetButton);
  }

  place() {
    const pixels = this.box.clientWidth / 100;
    const scale = 100 / this.width;
    for (const { node, x, w } of this.all) {
      const left = Math.max(0, (x - this.from) * scale);
      const right = Math.min(100, (x + w - this.from) * scale);
      node.hidden = right < left;
      node.style.left = `${left}%`;
      node.style.width = `${Math.max(0, right - left)}%`;
      node.classList.toggle("tiny", (right - left) * pixels < LEAST_LABEL_PIXELS);
      node.classList.toggle("sliver", (right - left) * pixels < LEAST_EDGED_PIXELS);
    }
    if (this.current.node.hidden) this.makeCurrent(this.all.find((frame) => !frame.node.hidden) ?? this.current);
  }
}

class Flame extends Frames {
  constructor(figure) {
    super(figure, "Flame graph", "A frame's width is its share of the whole. Click one to zoom in.");
    this.found = element("span", { role: "status" });
    this.tools.append(searchBox("Search frames", (text) => this.search(text)));
    this.addResetButton();
    this.tools.append(this.found);
    this.box.onclick = (event) => this.byNode.has(event.target) && this.zoomTo(this.byNode.get(event.target));
  }

  // The frame's parent, or its widest child.
  nearest(level, frame) {
    return level.find((other) => (other.depth < frame.depth ? covers(other, middle(frame)) : covers(frame, middle(other))));
  }

  zoomTo(target) {
    this.show(target.x, target.w);
    for (const frame of this.all) frame.node.classList.toggle("above", frame.depth < target.depth);
    this.focus(target);
  }

  reset() {
    super.reset();
    for (const frame of this.all) frame.node.classList.remove("above");
  }

  search(text) {
    const name = ({ title }) => title.slice(0, title.lastIndexOf(": ")).toLowerCase();
    const found = this.all.filter(({ node }) => node.classList.toggle("found", text !== "" && name(node).includes(text)));
    // Frames that lie in one another count once.
    let share = 0;
    let reached = 0;
    for (const { x, w } of found.sort((a, b) => a.x - b.x)) {
      share += Math.max(0, x + w - Math.max(x, reached));
      reached = Math.max(reached, x + w);
    }
    this.box.classList.toggle("searching", text !== "");
    this.found.textContent = text && `${found.length} ${found.length === 1 ? "frame" : "frames"}, ${share.toFixed(1)}%`;
  }
}

class Timeline extends Frames {
  constructor(figure) {
    super(figure, "Timeline", "Drag across a stretch, or click a span, to zoom in.");
    this.seconds = Number(figure.querySelector(".lanes").dataset.seconds);
    this.axis = figure.querySelector(".axis");
    this.tools.append(
      button("+", () => this.zoomBy(1 / 2), "Zoom in"),
      button("−", () => this.zoomBy(2), "Zoom out"),
      button("←", () => this.show(this.from - this.width / 2, this.width), "Earlier"),
      button("→", () => this.show(this.from + this.width / 2, this.width), "Later"),
    );
    this.addResetButton();
    this.box.onpointerdown = (event) => event.button === 0 && this.drag(event);
  }

  nearest(level, frame) {
    const distance = (other) => Math.abs(middle(other) - middle(frame));
    return [...level].sort((a, b) => distance(a) - distance(b))[0];
  }

  zoomBy(factor) {
    this.show(this.from + (this.width * (1 - factor)) / 2, this.width * factor);
  }

  zoomTo(frame) {
    const width = 1.1 * frame.w || this.width / 10;
    this.show(middle(frame) - width / 2, width);
    this.focus(frame);
  }

  drag(start) {
    const { left, width } = this.box.getBoundingClientRect();
    const share = (event) => Math.min(1, Math.max(0, (event.clientX - left) / width));
    const stretch = (event) => [Math.min(share(start), share(event)), Math.abs(share(start) - share(event))];
    const selection = this.box.appendChild(element("div", { className: "selection", hidden: true }));
    this.box.setPointerCapture(start.pointerId);
    this.box.onpointermove = (event) => {
      const [from, length] = stretch(event);
      selection.hidden = length * width < 4;
      Object.assign(selection.style, { left: `${100 * from}%`, width: `${100 * length}%` });
    };
    this.box.onpointerup = this.box.onpointercancel = (event) => {
      const [from, length] = stretch(event);
      selection.remove();
      this.box.onpointermove = this.box.onpointerup = this.box.onpointercancel = null;
      if (event.type === "pointercancel") return;
      if (!selection.hidden) this.show(this.from + from * this.width, length * this.width);
      else if (this.byNode.has(start.target)) this.zoomTo(this.byNode.get(start.target));
    };
  }

  place() {
    super.place();
    const from = (this.seconds * this.from) / 100;
    const extent = (this.seconds * this.width) / 100;
    const least = extent / Math.max(2, this.box.clientWidth / 90);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const [unit, size] = from + extent >= 1 ? ["s", 1] : from + extent >= 1e-3 ? ["ms", 1e-3] : ["µs", 1e-6];
    const decimals = Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9));
    this.axis.replaceChildren();
    for (let i = Math.ceil(from / step); i * step <= from + extent; i++) {
      const mark = element("span", {}, i ? `${((i * step) / size).toFixed(decimals)} ${unit}` : "0");
      mark.style.setProperty("--at", (100 * (i * step - from)) / extent);
      this.axis.append(mark);
    }
  }
}

document.querySelectorAll("figure.flame").forEach((figure) => new Flame(figure));
document.querySelectorAll("figure.timeline").forEach((figure) => new Timeline(figure));
