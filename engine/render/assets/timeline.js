// The timeline's zoom and axis.

class Timeline extends Frames {
  constructor(figure) {
    super(figure, "Timeline", "Drag across a stretch to zoom in. Click a span for its details.");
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
    const step = roundStep(extent / Math.max(2, this.box.clientWidth / 90));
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

enhance("figure.timeline", (figure) => new Timeline(figure));
