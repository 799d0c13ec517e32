// The page of one trace, run, plan or process.

const THINKING = "Thinking";

function subjectHeader(title, navigation, tools, problem, facts) {
  return html(
    "header",
    {},
    html("div", { class: "title" }, navigation, html("h1", { tabindex: -1 }, title), tools, themeButton()),
    problem.length > 0 && html("div", { class: "problem prose", tabindex: 0 }, rich(problem)),
    factList(facts.map(([label, fact]) => [label, rich(fact)]), "facts"),
  );
}

class SubjectPage {
  #views = {};

  constructor(subject, navigation = null) {
    this.subject = subject;
    this.title = subject.title;
    const scenes = subject.scenes.filter((scene) => !subject.thinking || scene.cards.length > 0);
    const nameOf = (scene) => (subject.thinking && scene.name === "Reasoning" ? "Reply" : scene.name);
    this.graphs = new Map(scenes.map((scene) => [nameOf(scene), new Graph(scene)]));
    this.names = [...(subject.thinking ? [THINKING] : []), ...this.graphs.keys()];
    this.tabs = this.names.map((name) => button(name, () => this.#turnTo(name)));
    const tabs = this.tabs.length > 1 && html("div", { class: "group tabs" }, this.tabs);
    this.body = html("div", { class: "body" });
    const header = subjectHeader(subject.title, navigation, tabs, subject.problem, subject.facts);
    this.element = html("div", { class: "subject" }, header, this.#story(), this.body);
  }

  show() {
    const { view, step } = address();
    const name = this.names.includes(view) ? view : this.names[0];
    this.tabs.forEach((tab, number) => tab.setAttribute("aria-pressed", this.names[number] === name));
    this.view = name === THINKING ? this.#thinking() : this.#scenes();
    if (!this.view.element.isConnected) refill(this.body, this.view.element);
    if (name === THINKING) this.view.show(step);
    else this.view.show(this.graphs.get(name), step);
  }

  press(event) {
    this.view.press(event);
  }

  #turnTo(view, step) {
    amend({ view: view === this.names[0] ? null : view, step });
    this.show();
  }

  #toStep(id) {
    this.#turnTo([...this.graphs].find(([, graph]) => graph.cards.has(id))?.[0] ?? this.names[0], id);
  }

  #toCall(nodes) {
    const { cards } = this.graphs.get("Calls");
    this.#turnTo("Calls", nodes.find((id) => cards.get(id)?.host === null) ?? nodes[0]);
  }

  #findings() {
    return findingList(this.subject, (id) => this.#toStep(id));
  }

  #scenes() {
    const moved = (step) => amend({ step });
    return (this.#views.scenes ??= new SceneView(this.subject, this.#findings(), moved, (nodes) => this.#toCall(nodes)));
  }

  #thinking() {
    const { thinking, scenes } = this.subject;
    return (this.#views.thinking ??= new ThinkingView(thinking, scenes[0], this.#findings(), (step) => amend({ step })));
  }

  #story() {
    const events = this.subject.story.map(([heading, text, node, tone]) =>
      html("li", {}, button([html("b", {}, heading), html("span", {}, rich(text))], () => this.#toCall([node]), { class: `tone-${tone}` })),
    );
    return events.length > 1 && html("ol", { class: "story", "aria-label": "What happened" }, events);
  }
}
