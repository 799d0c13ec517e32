// A window on a larger world, which is panned and zoomed by mouse, touch or program.
// On a phone it is as tall as the world, and the browser does the scrolling: the page down, and the stage across.

const MARGIN = 28;
const FAR = 0.45;
const LEGIBLE = 0.7;
const READABLE = 0.85;

class Stage {
  x = 0;
  y = 0;
  scale = 1;
  #pointers = new Map();
  #travelled = 0;

  constructor() {
    this.world = html("div", { class: "world" });
    this.element = html("div", { class: "stage", tabindex: 0, role: "group", "aria-label": "Graph" }, this.world);
    const on = (name, handler, options) => this.element.addEventListener(name, handler, options);
    on("wheel", (event) => this.#wheel(event), { passive: false });
    on("scroll", () => (this.x = this.left - this.element.scrollLeft));
    on("pointerdown", (event) => {
      if (event.button === 0 && !(NARROW.matches && event.pointerType === "touch")) this.#pointers.set(event.pointerId, event);
      this.#travelled = 0;
    });
    on("pointermove", (event) => this.#drag(event));
    for (const name of ["pointerup", "pointercancel", "pointerleave"]) {
      on(name, (event) => this.#pointers.delete(event.pointerId));
    }
    // The end of a drag is not a click.
    on("click", (event) => event.detail && this.#travelled > 4 && event.stopPropagation(), { capture: true });
  }

  move(x, y, scale = this.scale) {
    const [left, top] = NARROW.matches ? [Math.max(x, MARGIN / 2), MARGIN / 2] : [x, y];
    Object.assign(this, { x, y: top, scale, left });
    this.element.style.height = NARROW.matches ? `${this.world.offsetHeight * scale + MARGIN}px` : "";
    this.world.classList.toggle("far", scale < FAR);
    this.world.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px) scale(${scale})`;
    this.element.scrollLeft = left - x;
  }

  zoom(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const scale = Math.min(3, Math.max(Math.min(0.2, this.#fitting()), this.scale * factor));
    this.move(x - ((x - this.x) * scale) / this.scale, y - ((y - this.y) * scale) / this.scale, scale);
  }

  fit() {
    this.#centre([0, 0, this.world.offsetWidth, this.world.offsetHeight], this.#fitting());
  }

  // All of the world where that can be read, and otherwise the part around the box.
  open(box) {
    if (this.#fitting() >= LEGIBLE || !box) return this.fit();
    this.#centre(box, Math.min(READABLE, (this.element.clientWidth - MARGIN) / box[2]));
  }

  reveal(box) {
    const [x, y, width, height] = box.map((value) => value * this.scale);
    const { clientWidth, clientHeight } = this.element;
    const across = this.x + x >= 0 && this.x + x + width <= clientWidth;
    const down = NARROW.matches || (this.y + y >= 0 && this.y + y + height <= clientHeight);
    if (this.scale < FAR) this.#centre(box, READABLE);
    else if (!across || !down) this.#centre(box, this.scale);
  }

  #fitting() {
    const { clientWidth, clientHeight } = this.element;
    const { offsetWidth, offsetHeight } = this.world;
    const down = NARROW.matches ? Infinity : (clientHeight - MARGIN) / offsetHeight;
    return Math.max(0.001, Math.min(1.1, (clientWidth - MARGIN) / offsetWidth, down));
  }

  // As near to the middle as leaves no empty space beyond the world's edge.
  #centre([x, y, width, height], scale) {
    const offset = (middle, window, world) =>
      world <= window - MARGIN
        ? (window - world) / 2
        : Math.min(MARGIN / 2, Math.max(window - world - MARGIN / 2, window / 2 - middle * scale));
    this.move(
      offset(x + width / 2, this.element.clientWidth, this.world.offsetWidth * scale),
      offset(y + height / 2, this.element.clientHeight, this.world.offsetHeight * scale),
      scale,
    );
  }

  #wheel(event) {
    if (NARROW.matches && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const unit = event.deltaMode ? 20 : 1;
    if (event.ctrlKey || event.metaKey) {
      const step = Math.max(-30, Math.min(30, event.deltaY * unit));
      this.zoom(Math.exp(-step / 100), ...this.#within(event));
    } else this.move(this.x - event.deltaX * unit, this.y - event.deltaY * unit);
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    this.#travelled += apart(event, before);
    if (this.#travelled > 4) this.element.setPointerCapture(event.pointerId);
    if (other) this.zoom(apart(event, other) / (apart(before, other) || 1), ...this.#within(other));
    else this.move(this.x + event.clientX - before.clientX, this.y + event.clientY - before.clientY);
  }

  #within({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }
}
