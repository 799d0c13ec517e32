// A table that is filtered, searched and sorted by the address, and whose rows are links.

const ROWS_AT_ONCE = 100;
const ALPHABET = new Intl.Collator("en", { numeric: true });

// Gives each entry the address that names it. One whose id is shared, or is only its place in a file, goes by its text too.
function withAddresses(entries, key) {
  const namesakes = grouped(entries.map((entry) => [entry.id, entry]));
  for (const entry of entries) entry.address = { [key]: entry.id, text: entry.isPlace || namesakes(entry.id).length > 1 ? entry.text : null };
  return entries;
}

function named(entries, id, text) {
  const alike = entries.filter((entry) => (text ? entry.text === text : entry.id === id));
  const exact = alike.filter((entry) => entry.id === id);
  return exact.length > 0 ? exact : alike.filter((entry) => entry.isPlace);
}

// Numbers come before text, and what is missing comes last in either direction.
function ordered(a, b, direction) {
  if (a == null || b == null) return (a == null) - (b == null);
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return direction * (typeof a === "number" ? a - b : ALPHABET.compare(a, b));
}

class Listing {
  limit = ROWS_AT_ONCE;

  // A column is {key, label, value, cell}. `filters` holds tests by name, and the first is the default.
  constructor({ noun, entries, columns, filters, words, changed }) {
    Object.assign(this, { noun, entries, words, changed });
    this.filters = Object.entries(filters).filter(([, holds], at) => at === 0 || entries.some(holds));
    const set = (changes) => ((this.limit = ROWS_AT_ONCE), (this.frame.scrollTop = 0), changed(changes));
    this.filter = html("select", { "aria-label": "Show", change: () => set({ show: this.filter.selectedIndex > 0 ? this.filter.value : null }) });
    this.query = html("input", { type: "search", placeholder: "Search ids, problems and answers", title: "Every word must occur in the id, the labels, the problem or an answer. Put a phrase in quotes. Replies are not searched.", "aria-label": `Search the ${noun}s`, input: () => set({ q: this.query.value }) });
    this.count = html("output", { class: "matches" });
    this.columns = columns
      .map((column) => ({ value: (entry) => entry[column.key], ...column }))
      .filter((column) => entries.some((entry) => column.value(entry) != null))
      .map((column) => {
        const name = column.isNumber ? "number" : `of-${column.key}`;
        const sort = () => set({ sort: this.sort === column.key ? `-${column.key}` : column.key });
        return { cell: column.value, ...column, name, heading: html("th", { class: name, scope: "col" }, button(column.label, sort)) };
      });
    this.body = html("tbody");
    this.more = button("Show more", () => this.#showMore(), { class: "more" });
    const head = html("thead", {}, html("tr", {}, this.columns.map((column) => column.heading)));
    this.frame = html("div", { class: "scroll listing" }, html("table", { class: `${noun}s` }, head, this.body), this.more);
    this.toolbar = html("div", { class: "toolbar" }, this.filter, this.query, this.count);
  }

  read({ show, q = "", sort = "" }, isAmong = () => true) {
    // Words in quotes must stand together.
    const wanted = [...q.matchAll(/"([^"]*)"|\S+/g)].map(([word, phrase]) => phrase ?? word).map(searchable).filter(Boolean);
    const isFound = (entry) => wanted.every((word) => (entry.words ??= searchable(this.words(entry).join("|"))).includes(word));
    const pool = this.entries.filter((entry) => isAmong(entry) && isFound(entry));
    const [name, holds] = this.filters.find(([name]) => name === show) ?? this.filters[0];
    refill(this.filter, this.filters.map(([own, test]) => html("option", { value: own, selected: own === name }, `${own} (${pool.filter(test).length.toLocaleString("en")})`)));
    if (this.query.value !== q) this.query.value = q;
    this.sort = sort;
    const direction = sort.startsWith("-") ? -1 : 1;
    const by = this.columns.find((column) => column.key === sort.replace(/^-/, ""));
    this.listed = pool.filter(holds);
    if (by) this.listed.sort((a, b) => ordered(by.value(a), by.value(b), direction));
    for (const column of this.columns) column.heading.setAttribute("aria-sort", column !== by ? "none" : direction > 0 ? "ascending" : "descending");
    this.count.value = counted(this.listed.length, this.noun);
  }

  draw() {
    refill(this.body);
    this.#extend();
  }

  place() {
    const focused = document.activeElement.closest(".open")?.dataset.address;
    return { scroll: scrollY, top: this.frame.scrollTop, left: this.frame.scrollLeft, limit: this.limit, focused };
  }

  // `from` names the entry that has just been left, which may lie further on than the one that was opened.
  restore({ top = 0, left = 0, limit = ROWS_AT_ONCE, focused } = {}, from = focused) {
    const at = from ? this.listed.findIndex((entry) => fragment(entry.address) === from) : -1;
    this.limit = Math.max(limit, at + 1);
    this.draw();
    this.frame.scrollTo(left, top);
    this.returnedTo = this.body.children[at]?.querySelector("a");
    this.hasMovedOn = from !== focused;
  }

  #showMore() {
    const first = this.limit;
    this.limit += 5 * ROWS_AT_ONCE;
    this.#extend();
    this.body.children[first]?.querySelector("a").focus({ preventScroll: true });
  }

  #extend() {
    const list = listAddress();
    const line = (entry) => {
      const attributes = { class: "open", title: entry.id, "data-address": fragment(entry.address) };
      const opener = link(entry.id, { ...list, ...entry.address }, attributes);
      const cells = this.columns.map(({ cell, name }, at) => html("td", { class: name }, at === 0 ? opener : cell(entry)));
      const click = (event) => {
        if (event.target.closest("a") || !getSelection().isCollapsed) return;
        opener.focus({ preventScroll: true });
        opener.click();
      };
      return html("tr", { click }, cells);
    };
    filled(this.body, {}, this.listed.slice(this.body.children.length, this.limit).map(line));
    this.more.hidden = this.listed.length <= this.limit;
  }
}
