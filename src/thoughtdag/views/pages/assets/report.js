// The page of many traces, or of a comparison: the figures, and a table from which each trace or problem opens.

class ReportPage {
  #drawn = {};

  constructor(report) {
    this.report = report;
    this.title = report.title;
    for (const [by, systems] of report.groupings) systems.forEach((system, at) => Object.assign(system, { by, key: `${by}:${system.name}`, colour: at % MOST_SERIES }));
    if (report.whole) report.whole.colour = 0;
    this.changed = (changes) => (amend(changes), this.read(address()), this.#draw(), this.listing.draw());
    this.traces = traceListing({ problems: [], answers: [], ...report }, this.changed);
    const options = report.groupings.map(([by, systems]) => html("optgroup", { label: capital(by) }, systems.map(({ key, name }) => html("option", { value: key }, name))));
    const by = report.groupings.map(([name]) => name).join(" or ");
    this.chooser = by && html("select", { "aria-label": capital(by), change: () => this.changed({ system: this.chooser.value }) }, html("option", { value: "" }, `Every ${by}`), options);
    [this.facts, this.pairs, this.figures, this.table] = ["", "part", "part", "table-part"].map((name) => html("div", { class: name }));
    const heading = html("div", { class: "title" }, html("h1", {}, report.title), !this.#listsProblems() && this.chooser, themeButton());
    this.element = html("div", { class: "report" }, html("header", {}, heading, this.facts, report.notes.map((note) => hint(note))), report.notices.map(notice), probeFigure(report.probes), seriesFigures(report.series), taskFigure(report.tasks), this.pairs, this.figures, this.table);
  }

  read(wanted) {
    const { groupings, pairs } = this.report;
    this.system = groupings.flatMap(([, systems]) => systems).find((system) => system.key === wanted.system);
    this.pair = pairs && (pairs.find((pair) => pairName(pair) === wanted.pair) ?? pairs[0]);
    this.problems = this.pair?.problems.length > 0 ? (this.pair.listing ??= problemListing(this.pair, this.report, this.changed)) : null;
    this.listing = this.problems && wanted.list !== "traces" ? this.problems : this.traces;
    const { system } = this;
    this.traces.read(this.listing === this.traces ? wanted : {}, (row) => !system || row.groups[system.by] === system.name);
    this.problems?.read(this.listing === this.problems ? wanted : {});
  }

  show() {
    this.#draw();
    this.listing.restore(history.state?.list, history.state?.from);
  }

  settle() {
    this.listing.returnedTo?.focus({ preventScroll: true });
    if (this.listing.hasMovedOn) this.listing.returnedTo?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  place() {
    return { list: this.listing.place(), from: undefined };
  }

  press(event) {
    const { query } = this.listing;
    if (event.key !== "/" || event.target === query) return;
    event.preventDefault();
    query.select();
  }

  // A part is drawn again only when it would differ, so the focus stays where it is.
  #draw() {
    for (const [name, draw] of [["pair", this.#drawPair], ["system", this.#drawFigures], ["listing", this.#drawTable]]) {
      if (!(name in this.#drawn) || this.#drawn[name] !== this[name]) draw.call(this);
      this.#drawn[name] = this[name];
    }
    if (this.chooser) this.chooser.value = this.system?.key ?? "";
  }

  #listsProblems() {
    return Boolean(this.report.pairs?.some((pair) => pair.problems.length > 0));
  }

  #jump(changes) {
    this.changed({ q: null, sort: null, ...changes });
    this.table.scrollIntoView();
  }

  #drawPair() {
    if (!this.pair) return;
    const hadFocus = this.pairs.contains(document.activeElement);
    const top = this.pairs.querySelector(".scroll")?.scrollTop;
    const choose = (pair) => this.changed({ pair: pairName(pair), show: null });
    refill(this.pairs, pairFigures(this.report, this.pair, choose, (show) => this.#jump({ list: null, system: null, show })));
    this.pairs.querySelector(".scroll")?.scrollTo(0, top);
    if (hadFocus) this.pairs.querySelector('[aria-current="true"]')?.focus({ preventScroll: true });
  }

  #drawFigures() {
    const { whole, groupings, shapes, facts, rows, meanings } = this.report;
    const [by, all] = groupings[0] ?? ["", [whole]];
    const systems = this.system ? [this.system] : all;
    const counts = this.system ?? whole;
    const sizes = counts ? [["Traces", counts.traces.toLocaleString("en")], ["Problems", counts.problems.toLocaleString("en")]] : [];
    const score = systems.length === 1 && systems[0].cells["pass@1"] ? [["pass@1", systems[0].cells["pass@1"]]] : [];
    refill(this.facts, factList([...score, ...sizes, ...facts], "facts"));
    const pick = (system, outcome) => this.#jump({ list: this.#listsProblems() ? "traces" : null, system: system.key, show: outcomeFilter(outcome) });
    const scored = this.system || !whole || all.includes(whole) ? systems : [...systems, pooled(whole, systems)];
    refill(
      this.figures,
      outcomeFigures(systems, rows.length > 0 && pick),
      html("section", { class: "charts" }, chartFigures(systems), scoreFigure(this.system?.by ?? (by || "system"), scored, meanings)),
      !this.system && shapeFigure(shapes),
    );
  }

  #drawTable() {
    const { listing, problems } = this;
    if (listing.entries.length === 0) return refill(this.table);
    const hadFocus = this.table.contains(document.activeElement);
    const tab = (label, list, own) => button(label, () => this.changed({ list, system: null, show: null, q: null, sort: null }), { "aria-pressed": String(listing === own) });
    const title = problems ? html("div", { class: "group" }, tab("Problems", null, problems), tab("Traces", "traces", this.traces)) : html("h2", {}, "Traces");
    const chooser = this.#listsProblems() && listing === this.traces && this.chooser;
    refill(this.table, html("div", { class: "toolbar" }, title, chooser, listing.toolbar), listing.frame);
    if (hadFocus) this.table.querySelector('[aria-pressed="true"]')?.focus({ preventScroll: true });
  }
}
