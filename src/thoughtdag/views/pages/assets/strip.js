// The whole of some thinking in one band: its episodes above, its steps coloured by kind, and its marks beneath.

const KINDS = ["planning", "fact", "reasoning", "restatement", "assumption", "example", "reflection", "conclusion"];
const EPISODES = { opening: "Opening", attempt: "Attempt", change: "New approach", check: "Check", closing: "Closing", loop: "Loop" };
const LANES = [["probe"], ["answer"], ["first", "left", "false", "suspect", "loop"]];

const stepId = (number) => `t${number + 1}`;
const marksByStep = ({ marks }) => grouped(marks.map((mark) => [mark.step, mark]));
const episodeName = (episode) => EPISODES[episode.kind];

class Strip {
  constructor(thinking, chooseStep, chooseEpisode) {
    const { places, kinds, episodes, marks } = (this.thinking = thinking);
    const span = (first, last) => ({ left: percent(places[first], 3), width: percent(places[last + 1] - places[first], 3) });
    this.span = span;
    this.episodes = episodes.map((episode, number) => {
      const label = `${episodeName(episode)}: ${plain(episode.title)}`;
      const attributes = { class: `episode-${episode.kind}`, style: span(episode.first, episode.last) };
      return button(html("span", {}, episodeName(episode)), () => chooseEpisode(number), { ...attributes, title: label, "aria-label": label, tabindex: -1 });
    });
    const bands = KINDS.map((kind) => svg("path", { class: `kind-${kind}`, d: this.#outline(kind) }));
    const pick = (event) => {
      const box = event.currentTarget.getBoundingClientRect();
      const share = (event.clientX - box.left) / box.width;
      chooseStep(Math.max(0, places.findLastIndex((place, number) => place <= share && number < kinds.length)));
    };
    const loop = marks.find((mark) => mark.sort === "loop");
    this.cursor = html("div", { class: "cursor", hidden: true });
    this.band = html(
      "div",
      { class: "band", click: pick, tabindex: 0, role: "slider", "aria-label": "Step of the thinking", "aria-valuemin": 1, "aria-valuemax": kinds.length, "aria-valuenow": 1 },
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, bands),
      loop && html("div", { class: "looped", style: span(loop.step, kinds.length - 1) }),
      this.cursor,
    );
    this.lanes = LANES.map((sorts) => marks.filter((mark) => sorts.includes(mark.sort)))
      .filter((own) => own.length > 0)
      .map((own) => html("div", { class: "marks" }, this.#apart(own).map((mark) => this.#mark(mark, chooseStep))));
    this.element = html("div", { class: "strip" }, html("div", { class: "spans" }, this.episodes), this.band, this.lanes);
    new ResizeObserver(() => this.#fitLabels()).observe(this.band);
  }

  light(first, last, episode) {
    this.cursor.hidden = first == null;
    if (first != null) Object.assign(this.cursor.style, this.span(first, last));
    if (first != null) this.band.setAttribute("aria-valuenow", first + 1);
    this.episodes.forEach((element, number) => element.setAttribute("aria-current", number === episode));
  }

  #outline(kind) {
    const { places, kinds } = this.thinking;
    let [path, start] = ["", 0];
    kinds.forEach((own, number) => {
      if (own !== kind) return;
      if (kinds[number - 1] !== kind) start = places[number];
      if (kinds[number + 1] !== kind) path += `M${start} 0H${places[number + 1]}V1H${start}Z`;
    });
    return path;
  }

  // A loop may give its answer a thousand times, and marks that would lie on one another are drawn once.
  #apart(marks) {
    const spot = (mark) => `${mark.sort} ${mark.tone} ${Math.round(400 * this.thinking.places[mark.step])}`;
    const seen = new Set();
    return marks.filter((mark) => mark.isNews || (!seen.has(spot(mark)) && seen.add(spot(mark))));
  }

  #mark(mark, choose) {
    const { places } = this.thinking;
    const place = mark.sort === "loop" ? places[mark.step] : (places[mark.step] + places[mark.step + 1]) / 2;
    const told = `${stepId(mark.step)}: ${plain(mark.told)}`;
    const attributes = { class: `mark mark-${mark.sort} tone-${mark.tone}`, style: { left: percent(place, 3) }, title: told, "aria-label": told };
    const label = mark.isNews !== false && html("span", {}, rich(mark.label));
    return button([mark.symbol, label], () => choose(mark.step), { ...attributes, tabindex: mark.isNews === false ? -1 : 0 });
  }

  // A label goes to the right of its mark, or to the left, or is left to the tooltip.
  #fitLabels() {
    const frame = this.band.getBoundingClientRect();
    for (const lane of this.lanes) {
      const marks = [...lane.children].map((mark) => [mark.getBoundingClientRect(), mark.querySelector("span")]);
      const widths = marks.map(([, label]) => label?.offsetWidth);
      let taken = frame.left;
      marks.forEach(([box, label], number) => {
        const next = marks[number + 1]?.[0].left ?? frame.right;
        const side = !label ? "" : box.right + widths[number] <= next ? "after" : box.left - widths[number] >= taken ? "before" : "";
        if (label) label.className = side;
        taken = box.right + (side === "after" ? widths[number] : 0);
      });
    }
  }
}

function kindLegend({ kinds, places }) {
  const shares = new Map(KINDS.map((kind) => [kind, 0]));
  kinds.forEach((kind, number) => shares.set(kind, shares.get(kind) + places[number + 1] - places[number]));
  const share = (kind) => (shares.get(kind) < 0.005 ? "<1%" : percent(shares.get(kind)));
  return KINDS.filter((kind) => shares.get(kind) > 0).map((kind) => html("li", {}, html("i", { class: `swatch kind-${kind}` }), `${kind} ${share(kind)}`));
}
