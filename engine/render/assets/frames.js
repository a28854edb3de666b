// Zoom and keys for a picture made of levels of frames. Places are percentages of the whole.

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
    this.status = element("div", { className: "status" }, hint);
    this.pointed = element("div", { className: "pointed" });
    this.tools = element("div", { className: "tools" });
    const drawing = figure.querySelector(":scope > div");
    drawing.before(this.tools, this.status);
    drawing.after(this.pointed);
    Object.assign(this.box, { role: "application", ariaLabel: `${name}. Arrow keys move, Enter zooms, Escape resets.` });
    this.makeCurrent(this.all[0]);
    this.listen();
    new ResizeObserver(() => this.place()).observe(this.box);
  }

  listen() {
    const on = (type, act) => this.box.addEventListener(type, (event) => act(this.byNode.get(event.target), event));
    on("pointerover", (frame) => frame && (this.pointed.textContent = frame.node.title));
    on("pointerleave", () => (this.pointed.textContent = ""));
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

  // The chosen frame's line stays while the pointer crosses others on its way to the link.
  describe({ node }) {
    this.status.replaceChildren(node.title);
    if (node.dataset.link) this.status.append(" · ", element("a", { href: node.dataset.link }, "details"));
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
    this.resetButton.ariaDisabled = this.width === 100; // a disabled button would drop the focus
    this.place();
  }

  reset() {
    this.show(0, 100);
  }

  addResetButton() {
    this.resetButton = Object.assign(button("Reset zoom", () => this.reset()), { ariaDisabled: true });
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
