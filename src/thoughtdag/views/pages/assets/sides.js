// The page of one problem, with a trace of each of two systems side by side.

const SIDES = ["a", "b"];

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
    const columns = sides.map(([row, subject], at) => this.#side(problem, at, row, subject));
    this.element = html("div", { class: "report" }, subjectHeader(this.title, navigation, null, text, gold), html("div", { class: "sides" }, columns));
  }

  #side(problem, at, row, subject) {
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
    return filled(side, {}, [this.#faults(side, row, scenes[0], thinking), thinking ? this.#thinking(thinking, scenes[0]) : reply()]);
  }

  #thinking(thinking, reply) {
    const choose = (step, isInSight) => {
      strip.light(step, step);
      prose.light(step, thinking.steps[step]?.[1] ?? []);
      if (!isInSight) prose.reveal(prose.spans[step]);
    };
    const strip = new Strip(thinking, choose, (episode) => choose(thinking.episodes[episode].first));
    const prose = new Prose(thinking, marksByStep(thinking), reply, (step) => choose(step, true));
    return [hint(`Its thinking, as inferred: ${thinking.story}`), strip.element, html("ul", { class: "key" }, kindLegend(thinking)), prose.element];
  }

  #faults(side, row, scene, thinking) {
    const jump = (look, card) => {
      const reveal = () => side.querySelector(`.steps > [data-id="${CSS.escape(card.id)}"]`).scrollIntoView({ block: "center" });
      return card && button([tag(scene.looks[look]), ` ${card.heading.toLowerCase()}`], reveal);
    };
    const jumps = ["suspect", "refuted"].map((look) => jump(look, scene.cards.find((card) => card.looks.includes(look)))).filter(Boolean);
    const doubt = hint("A suspect is inferred: a place to look, not a verdict.", Boolean(thinking) && " It is sought in the reply, and not in the thinking.");
    if (jumps.length > 0) return html("div", { class: "chips" }, jumps, row.suspect != null && doubt);
    return row.correct === false && scene.cards.length > 0 && hint("No step of the reply was refuted, and none is suspected.");
  }
}
