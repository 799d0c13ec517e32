// The panel that tells of what is chosen. On a phone it is a sheet over the foot of the screen.

const MOST_LISTED = 60;

class Details {
  constructor(close) {
    this.content = html("div", { class: "details", "aria-live": "polite" });
    this.element = html("div", { class: "sheet" }, button("✕", close, { class: "close", "aria-label": "Close the details" }), this.content);
  }

  // What the page opens on was not asked for, so it covers nothing.
  fill(content, isAsked) {
    refill(this.content, content);
    this.element.classList.toggle("asked", isAsked);
    this.element.scrollTop = 0;
  }

  keepClear(element) {
    if (!NARROW.matches || !element || !this.element.classList.contains("asked")) return;
    const [box, top, bottom] = [element.getBoundingClientRect(), innerHeight / 5, this.element.getBoundingClientRect().top - 12];
    if (box.top < 0 || box.bottom > bottom) scrollBy(0, box.top - Math.max(top, bottom - box.height));
  }
}

function cardDetails(graph, id, choose) {
  const card = graph.cards.get(id);
  const related = (label, ids) => {
    const chips = ids.slice(0, MOST_LISTED).map((id) => button(graph.cards.get(id).heading, () => choose(id)));
    const more = ids.length > MOST_LISTED && `and ${ids.length - MOST_LISTED} more`;
    return ids.length > 0 && section(label, html("div", { class: "chips" }, chips, more));
  };
  const unfolded = (ids) => [...new Set(ids)].filter((id) => graph.cards.get(id).host == null);
  const prose = card.passages.filter(([, text]) => Array.isArray(text));
  const raw = card.passages.filter(([, text]) => !Array.isArray(text));
  return [
    html("h2", {}, card.heading),
    html("ul", { class: "states" }, graph.looks(card).map((look) => html("li", {}, tag(look), look.meaning))),
    html("div", { class: card.raw ? "prose raw" : "prose" }, rich(card.text)),
    prose.map(([label, text]) => section(label, html("div", { class: "prose" }, rich(text)))),
    factList(card.facts, "table"),
    related("Comes from", [...new Set(graph.parents(id))]),
    related("Leads to", unfolded(graph.children(id))),
    related("Folded behind it", graph.behind(id)),
    related("Folded behind", card.host == null ? [] : [card.host]),
    raw.map(([label, number]) => {
      const text = graph.scene.rawTexts[number];
      return html("details", { open: text.length < 700 }, html("summary", {}, label), html("pre", {}, text));
    }),
  ];
}

function findingList({ findings, moreFindings }, choose) {
  const items = findings.map(([severity, code, node, message]) =>
    html(
      "li",
      {},
      html("span", { class: `tag tone-${{ error: "bad", warning: "warn", note: "muted" }[severity]}` }, severity),
      html("code", {}, code),
      node != null && button(`Step ${node}`, () => choose(node)),
      html("div", { class: "prose" }, rich(message)),
    ),
  );
  const summary = html("summary", {}, counted(items.length + moreFindings, "finding"));
  const more = moreFindings > 0 && html("li", {}, `and ${moreFindings} more, which thoughtdag audit lists`);
  const open = findings.some(([severity]) => severity === "error");
  return items.length > 0 && html("details", { class: "findings", open }, summary, html("ul", {}, items, more));
}

function keyHelp() {
  const keys = [
    ["↑ ↓", "to a parent, to a child"],
    ["← →", "to the previous node, to the next"],
    ["Shift + arrows", "pan; or drag, or scroll"],
    ["+ − 0", "zoom in, out, to fit; or Ctrl + scroll"],
    ["/", "search; Enter goes to the next match"],
    ["u", "unfold or fold"],
    ["Esc", "choose nothing"],
  ];
  return html("details", { class: "keys" }, html("summary", {}, "Keys"), factList(keys, "table"));
}

const section = (label, content) => html("section", {}, html("h3", {}, label), content);
