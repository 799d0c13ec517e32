// The graph of some thinking: a node for each episode, which unfolds into a node for each of its steps.

const [EPISODE_HEIGHT, STEP_HEIGHT, GUTTER] = [44, 26, 58];

class Episodes {
  unfolded = new Set();

  constructor(thinking, marksOf, chooseStep, chooseEpisode) {
    Object.assign(this, { thinking, marksOf, chooseStep, chooseEpisode });
    this.owners = thinking.episodes.flatMap(({ first, last }, number) => Array(last + 1 - first).fill(number));
    this.element = html("div", { class: "episodes", role: "group", "aria-label": "Episodes" });
    this.draw();
  }

  draw() {
    const { episodes, steps } = this.thinking;
    const focused = this.element.contains(document.activeElement) && document.activeElement.dataset.id;
    const heights = new Map();
    let top = 0;
    const place = (id, height, element) => (heights.set(id, top + Math.min(height / 2, 14)), (top += height), [id, element]);
    this.rows = new Map(
      episodes.flatMap((episode, number) => {
        const count = this.unfolded.has(number) ? Math.max(0, Math.min(episode.last + 1, steps.length) - episode.first) : 0;
        const own = Array.from({ length: count }, (_, offset) => episode.first + offset);
        return [place(`e${number}`, EPISODE_HEIGHT, this.#episode(number)), ...own.map((step) => place(stepId(step), STEP_HEIGHT, this.#step(step)))];
      }),
    );
    const links = new Map();
    steps.forEach(([, parents], step) => {
      for (const ends of parents.map((parent) => [this.shownBy(parent), this.shownBy(step)])) {
        if (ends[0] !== ends[1]) links.set(String(ends), ends);
      }
    });
    this.arcs = [...links.values()].map((ends) => {
      const [from, to] = ends.map((id) => heights.get(id));
      const bend = GUTTER - Math.min(1.25 * GUTTER, 3.2 * Math.sqrt(to - from));
      return [ends, svg("path", { class: "inferred", d: `M${GUTTER} ${from}C${bend} ${from} ${bend} ${to} ${GUTTER} ${to}` })];
    });
    const arcs = svg("svg", { width: GUTTER + 4, height: top, "aria-hidden": "true" }, this.arcs.map(([, arc]) => arc));
    refill(this.element, html("div", {}, arcs, [...this.rows.values()]));
    if (focused) this.rows.get(focused)?.focus({ preventScroll: true });
  }

  shownBy(step) {
    const owner = this.owners[step];
    return this.unfolded.has(owner) && step < this.thinking.steps.length ? stepId(step) : `e${owner}`;
  }

  unfold(episode, isUnfolded) {
    if (this.unfolded.has(episode) === isUnfolded) return;
    if (isUnfolded) this.unfolded.add(episode);
    else this.unfolded.delete(episode);
    this.draw();
  }

  light(id) {
    const parents = new Set(this.arcs.filter(([ends]) => ends[1] === id).map(([ends]) => ends[0]));
    for (const [ends, arc] of this.arcs) arc.classList.toggle("lit", ends[1] === id);
    for (const [own, row] of this.rows) row.setAttribute("aria-current", own === id), row.classList.toggle("lit", parents.has(own));
    if (this.rows.has(id) && !NARROW.matches) bringInto(this.element, this.rows.get(id));
  }

  #episode(number) {
    const episode = this.thinking.episodes[number];
    const { first, last } = episode;
    const marks = this.thinking.marks.filter((mark) => mark.step >= first && mark.step <= last);
    const signs = [...new Map(marks.map((mark) => [mark.symbol + mark.tone, mark])).values()];
    const content = [
      html("span", { class: "top" }, html("b", {}, episodeName(episode)), counted(last + 1 - first, "step"), this.#signs(signs)),
      html("span", { class: "words" }, rich(episode.title)),
    ];
    const attributes = { class: `episode episode-${episode.kind}`, "data-id": `e${number}`, "aria-expanded": String(this.unfolded.has(number)) };
    return button(content, () => this.chooseEpisode(number, !this.unfolded.has(number)), attributes);
  }

  #step(number) {
    const words = html("span", { class: "words" }, plain(this.thinking.steps[number][0]).slice(0, 120));
    const attributes = { class: `thought kind-${this.thinking.kinds[number]}`, "data-id": stepId(number), tabindex: -1 };
    return button([html("b", {}, stepId(number)), words, this.#signs(this.marksOf(number))], () => this.chooseStep(number), attributes);
  }

  #signs(marks) {
    return html("span", { class: "signs" }, marks.map((mark) => html("span", { class: `tag tone-${mark.tone}`, title: plain(mark.told) }, mark.symbol)));
  }
}
