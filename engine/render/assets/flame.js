// The flame graph's zoom and search.

const UNITS = {
  seconds: [[3600, "h"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]],
  bytes: [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]],
};

function figureText(value, format) {
  if (format === "count") return Math.round(value).toLocaleString("en");
  const [size, unit] = UNITS[format]?.find(([least]) => value >= least * 0.9995) ?? [];
  return unit && `${(value / size).toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 })} ${unit}`;
}

class Flame extends Frames {
  constructor(figure) {
    super(figure, "Flame graph", "A frame's width is its share of the whole. Click one to zoom in, and for its details.");
    this.whole = figure.querySelector(".frames").dataset;
    this.found = element("span", { role: "status" });
    this.next = Object.assign(button("Next match", () => this.visitNext()), { hidden: true });
    const box = searchBox("Search frames", (text) => this.search(text));
    box.addEventListener("keydown", (event) => event.key === "Enter" && this.visitNext());
    this.tools.append(box);
    this.addResetButton();
    this.tools.append(this.found, this.next);
    this.box.onclick = (event) => this.byNode.has(event.target) && this.zoomTo(this.byNode.get(event.target));
  }

  // The frame's parent, or its widest child.
  nearest(level, frame) {
    return level.find((other) => (other.depth < frame.depth ? covers(other, middle(frame)) : covers(frame, middle(other))));
  }

  reveal(target) {
    this.show(target.x, target.w);
    for (const frame of this.all) frame.node.classList.toggle("above", frame.depth < target.depth);
    this.choose(target);
  }

  zoomTo(target) {
    this.reveal(target);
    this.focus(target);
  }

  // The widest match comes first.
  visitNext() {
    if (!this.matches?.length) return;
    this.reveal(this.matches[0]);
    this.matches.push(this.matches.shift());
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
    this.matches = found.sort((a, b) => b.w - a.w);
    this.next.hidden = found.length === 0;
    const amount = figureText((this.whole.total * share) / 100, this.whole.format);
    const sum = [counted(found.length, "frame"), amount, `${share.toFixed(1)}%`];
    this.found.textContent = text && (found.length ? sum.filter(Boolean).join(", ") : "No frame has that text");
  }
}

enhance("figure.flame", (figure) => new Flame(figure));
