// The view of a scene: its graph with a toolbar, a legend and the details of a card.

class SceneView {
  stage = new Stage();
  chosen = null;
  #found = [];

  constructor(subject, findings, moved, showCall) {
    this.moved = moved;
    this.query = html("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the nodes",
      input: () => this.#search(),
      keydown: (event) => event.key === "Enter" && this.#nextMatch(event.shiftKey ? -1 : 1),
    });
    this.matches = html("output", { class: "matches" });
    this.folding = button("", () => this.unfold(!this.graph.unfolded), { class: "folding" });
    this.notices = html("div", { class: "notices" });
    this.legend = html("ul", { class: "legend", "aria-label": "Legend" });
    this.details = new Details(() => this.choose(null));
    this.timeline = subject.timeline && new Timeline(subject.timeline, showCall);
    this.element = html(
      "div",
      { class: "scene" },
      html("main", {}, this.#toolbar(), this.notices, this.stage.element, this.legend, this.timeline?.element),
      html("aside", {}, this.details.element, findings, keyHelp()),
    );
  }

  // Call it once the element is in the document: fitting needs sizes.
  show(graph, id) {
    this.graph = graph;
    refill(this.notices, (graph.cards.size ? graph.scene.notices : ["There are no nodes to draw."]).map(notice));
    refill(this.legend, graph.legend());
    const isAsked = graph.cards.has(id);
    if (!isAsked) id = graph.scene.start;
    if (id != null && graph.cards.get(id).host != null && graph.scene.unfolded) graph.unfolded = true;
    this.#draw();
    this.stage.open(graph.boxes.get(graph.visible(id)) ?? graph.boxes.values().next().value);
    this.choose(id, isAsked);
  }

  choose(id, isAsked = true) {
    const { graph } = this;
    this.chosen = id = graph.cards.has(id) ? id : null;
    if (id !== null && !graph.boxes.has(id) && graph.scene.unfolded) return this.unfold(true);
    graph.light(id);
    this.timeline?.light(id);
    const empty = graph.cards.size > 0 && hint("Choose a node to see its details and ancestry.");
    this.details.fill(id === null ? empty : cardDetails(graph, id, (other) => this.choose(other)), isAsked && id !== null);
    this.details.element.parentElement.scrollTop = 0;
    if (id !== null) this.stage.reveal(graph.boxes.get(graph.visible(id)));
    this.details.keepClear(graph.elements.get(graph.visible(id)));
    if (isAsked) this.moved(id);
  }

  // The chosen card stays where it is on the screen, while the others move around it.
  unfold(unfolded) {
    const { graph, stage } = this;
    if (!graph.scene.unfolded) return;
    const anchor = graph.cards.get(this.chosen)?.host ?? this.chosen;
    const before = graph.boxes.get(anchor);
    graph.unfolded = unfolded;
    this.#draw();
    const after = graph.boxes.get(anchor);
    if (!before) stage.fit();
    else stage.move(stage.x + (before[0] - after[0]) * stage.scale, stage.y + (before[1] - after[1]) * stage.scale);
    this.choose(graph.visible(this.chosen));
  }

  press(event) {
    const { stage } = this;
    if (event.target === this.query) return event.key === "Escape" && stage.element.focus();
    const pan = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
    if (pan && event.target.closest("aside")) return;
    const step = () => this.choose(this.graph.neighbour(this.chosen, event.key) ?? this.chosen);
    const action = pan
      ? () => (event.shiftKey ? stage.move(stage.x + pan[0], stage.y + pan[1]) : step())
      : {
          "+": () => stage.zoom(1.25),
          "=": () => stage.zoom(1.25),
          "-": () => stage.zoom(0.8),
          0: () => stage.fit(),
          "/": () => this.query.select(),
          u: () => this.unfold(!this.graph.unfolded),
          Escape: () => this.choose(null),
        }[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  #toolbar() {
    const zoom = (label, name, action) => button(label, action, { "aria-label": name, title: name });
    return html(
      "div",
      { class: "toolbar" },
      this.query,
      this.matches,
      this.folding,
      html(
        "div",
        { class: "group zoom" },
        zoom("−", "Zoom out", () => this.stage.zoom(0.8)),
        zoom("+", "Zoom in", () => this.stage.zoom(1.25)),
        zoom("Fit", "Fit", () => this.stage.fit()),
      ),
    );
  }

  #draw() {
    const { graph } = this;
    const unfoldAt = (id) => (this.choose(id), this.unfold(true));
    graph.draw(this.stage.world, (id) => this.choose(id), unfoldAt);
    const folded = counted(graph.cards.size - graph.behind(null).length, "node");
    this.folding.hidden = !graph.scene.unfolded;
    this.folding.textContent = `${graph.unfolded ? "Fold" : "Unfold"} ${folded}`;
    this.#search();
  }

  #search() {
    this.#found = this.graph.search(this.query.value);
    this.matches.value = this.query.value.trim() && `${this.#found.length} found`;
  }

  #nextMatch(step) {
    const found = this.#found;
    if (!found.length) return;
    const from = found.includes(this.chosen) ? found.indexOf(this.chosen) : Math.min(0, -step);
    const next = (from + step + found.length) % found.length;
    this.choose(found[next]);
    this.matches.value = `${next + 1} of ${found.length}`;
  }
}
