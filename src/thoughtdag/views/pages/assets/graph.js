// One scene: its cards and links, and what is lit among them.

const framed = (look) => (look?.frame ? `tone-${look.tone} frame-${look.frame}` : "");
const placed = (x, y, width, height) => ({ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });

// The head is part of the link's own group, so that it takes the link's colour.
function arrow(points, kind) {
  const [endX, endY] = points.slice(-2);
  let back = points.length - 4;
  while (back > 0 && Math.hypot(endX - points[back], endY - points[back + 1]) < 5) back -= 2;
  const angle = (Math.atan2(endY - points[back + 1], endX - points[back]) * 180) / Math.PI;
  return svg(
    "g",
    { class: `link ${kind}` },
    svg("path", { d: `M${points.slice(0, 2)}C${points.slice(2)}` }),
    svg("polygon", { points: "-1,-4 9,0 -1,4", transform: `translate(${endX} ${endY}) rotate(${angle})` }),
  );
}

class Graph {
  unfolded = false;

  constructor(scene) {
    this.scene = scene;
    this.cards = new Map(scene.cards.map((card) => [card.id, card]));
    this.parents = grouped(scene.links.map(([parent, child]) => [child, parent]));
    this.children = grouped(scene.links);
    this.behind = grouped(scene.cards.map((card) => [card.host, card.id]));
  }

  draw(world, choose, unfold) {
    const { width, height, boxes, routes } = this.unfolded ? this.scene.unfolded : this.scene.layout;
    this.boxes = new Map(boxes.map(([id, ...box]) => [id, box]));
    this.elements = new Map(boxes.map(([id, ...box]) => [id, this.#card(this.cards.get(id), box, choose, unfold)]));
    this.arrows = routes.map((route) => [route, arrow(route.points, route.kind)]);
    const labels = routes.flatMap(({ label, kind }) =>
      label ? html("div", { class: `label ${kind}`, title: label[0], style: placed(...label.slice(1)) }, label[0]) : [],
    );
    Object.assign(world.style, { width: `${width}px`, height: `${height}px` });
    const links = svg("svg", { width, height, "aria-hidden": "true" }, this.arrows.map(([, element]) => element));
    refill(world, links, labels, [...this.elements.values()]);
    const isFar = world.classList.contains("far");
    world.classList.remove("far");
    fitTexts([...world.querySelectorAll(".card .text:not(.raw)")]);
    world.classList.toggle("far", isFar);
  }

  // A folded card is shown by the card that it is behind.
  visible(id) {
    return this.boxes.has(id) ? id : this.cards.get(id)?.host;
  }

  light(chosen) {
    const lit = new Set(chosen == null ? [] : [chosen]);
    for (const id of lit) this.parents(id).forEach((parent) => lit.add(parent));
    for (const [id, element] of this.elements) {
      element.classList.toggle("lit", lit.has(id));
      element.setAttribute("aria-current", id === this.visible(chosen));
    }
    for (const [{ ends, kind }, element] of this.arrows) {
      element.classList.toggle("lit", kind !== "replaced" && ends.every((id) => lit.has(id)));
    }
  }

  search(query) {
    const wanted = searchable(query);
    const found = this.scene.cards.filter((card) => {
      card.words ??= searchable([card.heading, ...card.looks, plain(card.text), plain(card.note)].join("|"));
      const isPrompt = (label) => label === "Prompt"; // It repeats the nodes above it, so everything would match.
      const inPassage = ([label, text]) => searchable(Array.isArray(text) ? plain(text) : isPrompt(label) ? "" : this.scene.rawTexts[text]).includes(wanted);
      return wanted && (card.words.includes(wanted) || card.passages.some(inPassage));
    });
    const shown = new Set(found.map((card) => this.visible(card.id)));
    for (const [id, element] of this.elements) {
      element.classList.toggle("found", shown.has(id));
      element.classList.toggle("faded", wanted !== "" && !shown.has(id));
    }
    return found.map((card) => card.id);
  }

  // Up and down follow the edges. Left and right go through the cards in reading order.
  neighbour(id, key) {
    const middle = (id) => (([x, y, width, height]) => [x + width / 2, y + height / 2])(this.boxes.get(id));
    const order = [...this.boxes.keys()].sort((a, b) => {
      const [[ax, ay], [bx, by]] = [middle(a), middle(b)];
      return Math.abs(ay - by) > 2 ? ay - by : ax - bx;
    });
    if ((id = this.visible(id)) == null) return order[0];
    if (key === "ArrowLeft" || key === "ArrowRight") return order[order.indexOf(id) + (key === "ArrowLeft" ? -1 : 1)];
    const distance = (other) => Math.hypot(middle(other)[0] - middle(id)[0], 4 * (middle(other)[1] - middle(id)[1]));
    const linked = (key === "ArrowUp" ? this.parents(id) : this.children(id)).filter((other) => this.boxes.has(other));
    return linked.sort((a, b) => distance(a) - distance(b))[0];
  }

  legend() {
    const looks = Object.values(this.scene.looks).map((look) =>
      html("li", { title: look.meaning }, html("span", { class: `sample ${framed(look)}` }, tag(look))),
    );
    const lines = Object.entries(this.scene.lines).map(([kind, meaning]) =>
      html("li", {}, svg("svg", { width: 36, height: 10 }, arrow([0, 5, 9, 5, 18, 5, 26, 5], kind)), meaning),
    );
    return [...looks, ...lines];
  }

  looks(card) {
    return card.looks.map((name) => this.scene.looks[name]);
  }

  #card(card, box, choose, unfold) {
    const looks = this.looks(card);
    const behind = this.unfolded ? 0 : this.behind(card.id).length;
    const classes = [framed(looks.find((look) => look.frame)), card.derivation && "derivation", behind && "stack"];
    return html(
      "div",
      {
        class: ["card", ...classes].filter(Boolean).join(" "),
        "data-id": card.id,
        style: placed(...box),
        click: (event) => (event.target.closest(".behind") ? unfold(card.id) : choose(card.id)),
      },
      html("div", { class: "heading" }, html("b", {}, card.heading), looks.map(tag)),
      html("div", { class: card.raw ? "text raw" : "text" }, card.raw ? plain(card.text).slice(0, 400) : rich(card.text)),
      card.note.length > 0 && html("div", { class: "note" }, rich(card.note)),
      behind > 0 && html("button", { class: "behind", tabindex: -1 }, `+${behind} folded`),
    );
  }
}

// The room was reckoned without the reader's fonts. What nearly fits is set smaller, and the rest fades out.
function fitTexts(texts) {
  const excess = (text) => Math.max(text.scrollHeight / (text.clientHeight + 3), text.scrollWidth / (text.clientWidth + 1));
  for (const size of ["13px", "12px", "11px"]) {
    texts = texts.filter((text) => excess(text) > 1);
    const nearly = texts.filter((text) => text.scrollHeight < text.clientHeight * 1.2 + 24);
    for (const text of nearly) text.style.fontSize = size;
  }
  for (const text of texts.filter((text) => excess(text) > 1)) text.classList.add("cut");
}
