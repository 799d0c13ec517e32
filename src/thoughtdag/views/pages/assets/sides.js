// The page of one problem, with a trace of each of two systems side by side.

const SIDES = ["a", "b"];
const SUSPECT = { symbol: "?", name: "suspect", tone: "warn" };
const COUNTERPART = { symbol: "✓", name: "counterpart", tone: "good" };

// Unless the address says otherwise, the better system shows a right sample and the worse a wrong one.
function chosenSamples({ sides, shares }, wanted) {
  return sides.map((rows, at) => {
    const isRight = shares[at] >= shares[1 - at];
    return rows.find((row) => row.text === wanted[SIDES[at]]) ?? rows.find((row) => row.correct === isRight) ?? rows[0];
  });
}

class SidesPage {
  constructor(problem, sides, navigation) {
    this.title = `Problem ${problem.id}`;
    const subjects = sides.map(([, subject]) => subject).filter(Boolean);
    const text = subjects.find((subject) => subject.problem.length > 0)?.problem ?? [];
    const gold = (subjects[0]?.facts ?? []).filter(([label]) => label === "Gold");
    const columns = sides.map(([row, subject], at) => this.#side(problem, at, row, subject, sides[1 - at][0].counterparts?.[row.text]));
    this.element = html("div", { class: "report" }, subjectHeader(this.title, navigation, null, text, gold), html("div", { class: "sides" }, columns));
  }

  #side(problem, at, row, subject, counterpart) {
    const [name, rows] = [problem.names[at], problem.sides[at]];
    const open = { ...listAddress(), ...row.address, back: fragment(address()).slice(1) };
    const options = rows.map((each) => html("option", { value: each.text, selected: each === row }, `${each.id}: ${OUTCOMES[outcomeOf(each)].name}`));
    const change = (event) => go({ ...address(), [SIDES[at]]: event.target.value });
    const samples = rows.length > 1 && html("select", { "aria-label": `Sample of ${name}`, change }, options);
    const head = html("div", { class: `head side-${SIDES[at]}` }, html("h2", {}, name), tag(OUTCOMES[outcomeOf(row)]), samples, link("Open", open, { "aria-label": `Open the trace of ${name}` }));
    if (!subject) return html("section", { class: "side" }, head, leftOut(row));
    const { thinking, scenes, facts } = subject;
    const told = facts.filter(([label]) => ["Answer", "Harness", "Stops"].includes(label)).map(([label, fact]) => [label, rich(fact)]);
    const side = html("section", { class: "side" }, head, factList(told, "facts"));
    const reply = () => (scenes[0].cards.length > 0 ? replySteps(scenes[0]) : hint("There is no reply."));
    const shown = thinking ? this.#thinking(thinking, scenes[0]) : { content: reply() };
    filled(side, {}, [this.#faults(side, row, scenes[0], counterpart, shown.choose), shown.content]);
    const marked = counterpart && side.querySelector(`[data-id="${CSS.escape(counterpart)}"]`);
    marked?.classList.add("flagged", "tone-good");
    marked?.append(tag(COUNTERPART));
    return side;
  }

  #thinking(thinking, reply) {
    const choose = (step, isInSight) => {
      strip.light(step, step);
      prose.light(step, thinking.steps[step]?.[1] ?? []);
      if (!isInSight) prose.reveal(prose.spans[step]);
    };
    const strip = new Strip(thinking, choose, (episode) => choose(thinking.episodes[episode].first));
    const prose = new Prose(thinking, marksByStep(thinking), reply, (step) => choose(step, true));
    const content = [hint(`Its thinking, as inferred: ${thinking.story}`), strip.element, html("ul", { class: "key" }, kindLegend(thinking)), prose.element];
    return { content, choose };
  }

  #faults(side, row, scene, counterpart, chooseThought) {
    const jump = (look, id) => {
      const isThought = chooseThought && !scene.cards.some((card) => card.id === id);
      const reveal = () => (isThought ? chooseThought(Number(id.slice(1)) - 1) : side.querySelector(`.steps > [data-id="${CSS.escape(id)}"]`).scrollIntoView({ block: "center" }));
      return id != null && button([tag(look), ` step ${id}`], reveal);
    };
    const refuted = scene.cards.find((card) => card.looks.includes("refuted"));
    const jumps = [jump(SUSPECT, row.suspect), jump(scene.looks.refuted, refuted?.id), jump(COUNTERPART, counterpart)].filter(Boolean);
    const why = row.suspect != null && hint("A suspect is where it leaves the right solutions: a place to look, not a verdict.");
    if (jumps.length > 0) return html("div", { class: "chips" }, jumps, why);
    return row.correct === false && scene.cards.length > 0 && hint("No step of the reply was refuted, and none is suspected.");
  }
}
