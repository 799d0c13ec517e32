// The view of a trace's thinking: the strip, the text and the graph. Choosing in one lights the others.

class ThinkingView {
  chosen = null;

  constructor(thinking, reply, findings, moved) {
    Object.assign(this, { thinking, moved });
    this.marksOf = marksByStep(thinking);
    this.children = grouped(thinking.steps.flatMap(([, parents], step) => parents.map((parent) => [parent, step])));
    this.strip = new Strip(thinking, (step) => this.choose(step), (episode) => this.#chooseEpisode(episode));
    this.prose = new Prose(thinking, this.marksOf, reply, (step) => this.choose(step, "text"));
    this.graph = new Episodes(thinking, this.marksOf, (step) => this.choose(step, "graph"), (...how) => this.#chooseEpisode(...how));
    this.details = new Details(() => this.choose(null));
    const size = `${counted(thinking.kinds.length, "step")}, ${counted(thinking.characters, "character")}`;
    const dashes = svg("svg", { width: 26, height: 8 }, svg("path", { class: "inferred", d: "M0 4H26" }));
    this.element = html(
      "div",
      { class: "thinking" },
      html(
        "div",
        { class: "overview" },
        html("p", { class: "told" }, html("b", {}, thinking.story), html("span", {}, `${size}. Kinds, episodes, answers and fates are inferred.`)),
        this.strip.element,
        html("ul", { class: "key", "aria-label": "Legend" }, kindLegend(thinking), this.#markLegend()),
      ),
      this.prose.element,
      html(
        "aside",
        {},
        html("h2", { class: "caption" }, "Episodes", html("span", {}, dashes, "inferred link")),
        this.graph.element,
        html("div", { class: "below" }, this.details.element, findings),
      ),
    );
  }

  show(id) {
    const number = /^t\d+$/.test(id ?? "") ? Number(id.slice(1)) - 1 : -1;
    this.choose(number >= 0 && number < this.thinking.kinds.length ? number : null);
  }

  choose(number, source) {
    const { graph, prose } = this;
    this.chosen = number;
    const episode = graph.owners[number];
    if (number !== null && source !== "graph" && !NARROW.matches) graph.unfold(episode, true);
    this.strip.light(number, number, episode);
    prose.light(number, this.thinking.steps[number]?.[1] ?? []);
    this.details.fill(number === null ? hint("Choose a step in the strip, the text or the graph. ← and → go from step to step.") : this.#about(number), number !== null);
    graph.light(number === null ? null : graph.shownBy(number));
    const staysInGraph = source === "graph" && NARROW.matches;
    if (source !== "text" && !staysInGraph) prose.reveal(prose.spans[number]);
    this.details.keepClear(staysInGraph ? graph.rows.get(stepId(number)) : prose.spans[number]);
    this.moved(number === null ? null : stepId(number));
  }

  press(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Escape") return this.choose(null);
    if (!by) return;
    event.preventDefault();
    this.choose(Math.max(0, Math.min(this.thinking.kinds.length - 1, this.chosen === null ? 0 : this.chosen + by)));
  }

  // Only the graph says whether it is to be unfolded.
  #chooseEpisode(number, unfolds) {
    const { first, last } = this.thinking.episodes[number];
    this.choose(null);
    if (unfolds !== undefined) this.graph.unfold(number, unfolds);
    this.strip.light(first, last, number);
    this.graph.light(`e${number}`);
    this.prose.headings.forEach((heading, own) => heading.setAttribute("aria-current", own === number));
    if (unfolds === undefined || !NARROW.matches) this.prose.reveal(this.prose.headings[number]);
  }

  #about(number) {
    const [text, parents, , isVerified] = this.thinking.steps[number] ?? [["Its text is not in this page."], []];
    const kind = this.thinking.kinds[number];
    const related = (label, steps) => {
      const chips = steps.slice(0, MOST_LISTED).map((step) => button(stepId(step), () => this.choose(step)));
      return steps.length > 0 && html("div", { class: "chips" }, html("h3", {}, label), chips);
    };
    const states = this.marksOf(number).map((mark) => html("li", {}, html("span", { class: `tag tone-${mark.tone}` }, mark.symbol), rich(mark.told)));
    const verified = isVerified === 1 && html("li", {}, tag({ symbol: "✓", name: "verified", tone: "good" }), "its calculations hold");
    return [
      html("h2", {}, `Step ${stepId(number)}`, html("small", {}, html("i", { class: `swatch kind-${kind}` }), `${kind}, at ${percent(this.thinking.places[number + 1])}`)),
      html("ul", { class: "states" }, states, verified),
      html("div", { class: "prose" }, rich(text)),
      related("Rests on (inferred)", parents),
      related("Used by (inferred)", this.children(number)),
    ];
  }

  #markLegend() {
    const meanings = { probe: "▲ answer when stopped here", answer: "◆ answer declared", false: "✗ false step", suspect: "? suspect", loop: "↻ loop" };
    return Object.entries(meanings).map(([sort, meaning]) => this.thinking.marks.some((mark) => mark.sort === sort) && html("li", {}, meaning));
  }
}
