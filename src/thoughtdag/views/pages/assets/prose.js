// Thinking and replies as text to read.

const STEPS_A_BLOCK = 30;

const markTag = (mark) => html("span", { class: `pill tone-${mark.tone}` }, `${mark.symbol} `, rich(mark.label));

class Prose {
  #lit = [];

  constructor(thinking, marksOf, reply, choose) {
    this.spans = thinking.steps.map(([text], number) => {
      const marks = marksOf(number);
      const attributes = { class: marks.some((mark) => mark.sort === "false") ? "step false" : "step", "data-id": stepId(number) };
      return html("span", attributes, rich(text), marks.filter((mark) => mark.isNews !== false).map(markTag));
    });
    const click = (event) => {
      const id = event.target.closest(".step")?.dataset.id;
      if (id && getSelection().isCollapsed) choose(Number(id.slice(1)) - 1);
    };
    this.headings = thinking.episodes.map((episode) =>
      html("h2", { class: `episode-${episode.kind}` }, episodeName(episode), html("span", {}, percent(thinking.places[episode.first]))),
    );
    const sections = thinking.episodes.map(
      (episode, number) => episode.first < this.spans.length && html("section", {}, this.headings[number], this.#blocks(thinking, episode)),
    );
    const ending = reply.cards.length > 0 ? replySteps(reply) : hint("There is none.");
    const content = [sections, thinking.notices.map(notice), html("section", {}, html("h2", {}, "Reply"), ending)];
    this.element = html("article", { class: "reading", tabindex: 0, "aria-label": "The text", click }, content);
  }

  light(number, parents) {
    for (const span of this.#lit) span.removeAttribute("aria-current"), span.classList.remove("lit");
    this.#lit = [number, ...parents].map((each) => this.spans[each]).filter(Boolean);
    this.spans[number]?.setAttribute("aria-current", true);
    for (const parent of parents) this.spans[parent]?.classList.add("lit");
  }

  // A block's height is a guess until it has been laid out, so those around the target are laid out first.
  reveal(element) {
    if (!element?.isConnected) return;
    const blocks = [...this.element.querySelectorAll(".block")];
    const at = blocks.indexOf(element.closest(".block") ?? element.nextElementSibling);
    for (const block of blocks.slice(Math.max(0, at - 4), at + 4)) block.classList.add("laid");
    if (!NARROW.matches) bringInto(this.element, element);
    else scrollBy(0, element.getBoundingClientRect().top - innerHeight / 4);
  }

  // The browser lays out only the blocks that are in sight.
  #blocks({ steps, kinds, places, characters }, { first, last }) {
    const end = Math.min(last + 1, steps.length);
    const blocks = [];
    let [paragraphs, start, blockStart] = [[], first, first];
    for (let number = first; number < end; number++) {
      const isLast = number === end - 1;
      if (!steps[number][2] && !isLast && number - start < 2 * STEPS_A_BLOCK) continue;
      const own = Array.from({ length: number + 1 - start }, (_, offset) => start + offset);
      const longest = own.reduce((a, b) => (places[b + 1] - places[b] > places[a + 1] - places[a] ? b : a));
      paragraphs.push(html("p", { class: `kind-${kinds[longest]}` }, own.map((each) => [this.spans[each], " "])));
      start = number + 1;
      if (start - blockStart < STEPS_A_BLOCK && !isLast) continue;
      const height = Math.round(0.25 * characters * (places[start] - places[blockStart]) + 22 * paragraphs.length);
      blocks.push(html("div", { class: "block", style: { containIntrinsicHeight: `auto ${height}px` } }, paragraphs));
      [paragraphs, blockStart] = [[], start];
    }
    return blocks;
  }
}

// A scene's cards one below the other, with what was found in each.
function replySteps(scene) {
  const steps = scene.cards.map((card) => {
    const looks = card.looks.map((name) => scene.looks[name]).filter((look) => look.name !== "tainted");
    const flag = ["refuted", "suspect"].find((name) => card.looks.includes(name));
    const reasons = card.passages.filter(([label]) => label === "Witness" || label.endsWith("suspect-step"));
    return html(
      "li",
      { class: flag && `flagged tone-${scene.looks[flag].tone}`, "data-id": card.id },
      html("b", { title: card.heading }, card.id),
      looks.length > 0 && html("div", { class: "tags" }, looks.map(tag)),
      html("div", { class: "prose" }, rich(card.text)),
      reasons.map(([, text]) => html("div", { class: "reason prose" }, rich(text))),
    );
  });
  return [scene.notices.map(notice), html("ol", { class: "steps" }, steps)];
}
