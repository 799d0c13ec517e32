// The page of many traces: figures, charts, and a table from which each trace opens.

const ROWS_AT_ONCE = 100;
const FILTERS = {
  "All traces": () => true,
  "Right answer": (row) => row.correct === true,
  "Wrong answer": (row) => row.correct === false,
  "Wrong, where another is right": (row) => row.correct === false && row.solved,
  "Refuted step": (row) => row.refuted > 0,
  "Right answer, refuted step": (row) => row.correct === true && row.refuted > 0,
  "Wrong answer, no refuted step": (row) => row.correct === false && row.refuted === 0,
  "Unused step": (row) => row.unused > 0,
  Malformed: (row) => row.malformed,
};
const GRADES = {
  perfect: ["★", "good"],
  imperfect: ["✓", "good"],
  correct: ["✓", "good"],
  incorrect: ["✗", "bad"],
  malformed: ["⊘", "bad"],
};
const COLUMNS = [
  ["id", "Trace", (row) => button(row.id, null, { class: "open", title: row.id })],
  ["group", "Group"],
  ["problem", "Problem"],
  ["grade", "Class", ({ grade }) => grade && tag({ name: grade, symbol: GRADES[grade][0], tone: GRADES[grade][1] })],
  ["answer", "Answer"],
  ["gold", "Gold"],
  ["nodes", "Nodes"],
  ["closeness", "Closeness", (row) => row.closeness?.toFixed(2)],
  ["refuted", "Refuted", (row) => (row.refuted ? html("span", { class: "tag tone-bad" }, `✗ ${row.refuted}`) : row.refuted)],
  ["unused", "Unused"],
  ["errors", "Errors"],
  ["tokens", "Tokens", (row) => row.tokens?.toLocaleString("en")],
];

function figureTable({ title, caption, columns, rows }) {
  const cells = (tag, values) => values.map((value, at) => html(tag, { class: at > 0 && "number" }, value));
  const body = html("tbody", {}, rows.map((row) => html("tr", {}, cells("td", row))));
  const table = html("table", {}, html("thead", {}, html("tr", {}, cells("th", columns))), body);
  return html("section", {}, html("h2", {}, title), html("div", { class: "scroll" }, table), html("p", { class: "hint" }, caption));
}

class ReportPage {
  #order = { key: "number", direction: 1 };
  #limit = ROWS_AT_ONCE;

  constructor(report, open) {
    const solved = new Set(report.rows.filter((row) => row.correct && row.problem_id).map((row) => row.problem_id));
    this.rows = report.rows.map((row, number) => ({ ...row, number, solved: solved.has(row.problem_id) }));
    this.open = open;
    const charts = report.charts.map(({ title, image }) =>
      html("figure", {}, html("figcaption", {}, title), html("img", { src: image, alt: `Chart: ${title}` })),
    );
    this.element = html(
      "div",
      { class: "report" },
      html(
        "header",
        {},
        html("div", { class: "title" }, html("h1", {}, report.title), themeButton()),
        factList(report.facts, "facts"),
      ),
      report.notices.map((notice) => html("p", { class: "notice" }, notice)),
      charts.length > 0 && html("div", { class: "charts" }, charts),
      report.tables.map(figureTable),
      this.rows.length > 0 && this.#traces(report.groupedBy),
    );
  }

  press(event) {
    if (event.key !== "/" || event.target === this.query || !this.query) return;
    event.preventDefault();
    this.query.select();
  }

  #traces(groupedBy) {
    const changed = () => ((this.#limit = ROWS_AT_ONCE), this.#update());
    const groups = [...new Set(this.rows.map((row) => row.group))];
    const filters = Object.entries(FILTERS).map(([name, holds]) =>
      html("option", { value: name }, `${name} (${this.rows.filter(holds).length.toLocaleString("en")})`),
    );
    this.filter = html("select", { "aria-label": "Show", change: changed }, filters);
    this.group = html(
      "select",
      { "aria-label": groupedBy, change: changed, hidden: groups.length < 2 },
      html("option", { value: -1 }, `Any ${groupedBy.toLowerCase()}`),
      groups.map((name, number) => html("option", { value: number }, name)),
    );
    this.groups = groups;
    this.query = html("input", { type: "search", placeholder: "Search", "aria-label": "Search the traces", input: changed });
    this.count = html("output", { class: "matches" });
    const isUsed = ([key]) => (key === "group" ? groups.length > 1 : this.rows.some((row) => row[key] != null));
    this.columns = COLUMNS.filter(isUsed).map(([key, label, cell = (row) => row[key]]) => {
      const name = this.rows.some((row) => typeof row[key] === "number") ? "number" : `of-${key}`;
      const heading = html("th", { class: name }, button(key === "group" ? groupedBy : label, () => this.#sort(key)));
      return { key, cell, name, heading };
    });
    this.body = html("tbody");
    this.more = button("Show more", () => ((this.#limit += 5 * ROWS_AT_ONCE), this.#update()), { class: "more" });
    this.#update();
    const head = html("thead", {}, html("tr", {}, this.columns.map((column) => column.heading)));
    return html(
      "section",
      {},
      html("h2", {}, "Traces"),
      html("div", { class: "toolbar" }, this.filter, this.group, this.query, this.count),
      html("div", { class: "scroll" }, html("table", { class: "traces" }, head, this.body)),
      this.more,
    );
  }

  #sort(key) {
    this.#order = { key, direction: this.#order.key === key ? -this.#order.direction : 1 };
    this.#update();
  }

  #update() {
    const { key, direction } = this.#order;
    const [wanted, group] = [searchable(this.query.value), this.groups[this.group.value]];
    const words = (row) => (row.words ??= searchable([row.id, row.problem, row.answer, row.gold].join("|")));
    const text = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => (typeof a === "number" ? a - b : text.compare(a, b));
    this.listed = this.rows
      .filter(FILTERS[this.filter.value])
      .filter((row) => (group === undefined || row.group === group) && words(row).includes(wanted))
      .sort(({ [key]: a }, { [key]: b }) => (a == null || b == null ? (a == null) - (b == null) : direction * compare(a, b)));
    for (const column of this.columns) {
      column.heading.setAttribute("aria-sort", column.key !== key ? "none" : direction > 0 ? "ascending" : "descending");
    }
    const line = (row) => {
      const cells = this.columns.map(({ cell, name }) => html("td", { class: name }, cell(row)));
      return html("tr", { click: () => this.open(row.number) }, cells);
    };
    refill(this.body, this.listed.slice(0, this.#limit).map(line));
    this.count.value = counted(this.listed.length, "trace");
    this.more.hidden = this.listed.length <= this.#limit;
  }
}
