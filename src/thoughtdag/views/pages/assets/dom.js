// Elements are only ever built, never parsed, so text cannot become markup.

const SVG = "http://www.w3.org/2000/svg";
const MATHML = "http://www.w3.org/1998/Math/MathML";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);
const refill = (element, ...children) => (element.replaceChildren(), filled(element, {}, children));
const button = (label, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, label);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Rich text is a list of strings and of trees, each [tag, attributes, ...children].
function rich(parts) {
  return parts.map((part) => {
    if (typeof part === "string") return part;
    const [tag, attributes, ...children] = part;
    const element = tag.startsWith("m") ? document.createElementNS(MATHML, tag) : document.createElement(tag);
    return filled(element, attributes, rich(children));
  });
}

const plain = (parts) => parts.map((part) => (typeof part === "string" ? part : plain(part.slice(2)))).join("");

// Without case or spaces, since a formula keeps none of its own.
const searchable = (text) => text.toLowerCase().replace(/\s+/g, "").replaceAll("−", "-");

function factList(facts, name) {
  const items = facts.map(([label, fact]) => html("div", {}, html("dt", {}, label), html("dd", {}, fact)));
  return items.length > 0 && html("dl", { class: name }, items);
}

// Gives the theme that was chosen last, and keeps this one if there is one.
function keptTheme(theme) {
  try {
    if (theme) localStorage.setItem("thoughtdag-theme", theme);
    return localStorage.getItem("thoughtdag-theme");
  } catch {
    return null; // A notebook's frame has no storage.
  }
}

function themeButton() {
  const root = document.documentElement;
  const turn = () => keptTheme((root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark"));
  return button("◐", turn, { class: "theme", "aria-label": "Light or dark", title: "Light or dark" });
}

const NARROW = matchMedia("(max-width: 760px)");
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const tag = (look) => html("span", { class: `tag tone-${look.tone}` }, `${look.symbol} ${look.name}`);
const hint = (...children) => html("p", { class: "hint" }, children);

// What stands between backticks is a command.
const notice = (text) => html("p", { class: "notice" }, text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part)));

function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) (groups.get(key) ?? groups.set(key, []).get(key)).push(value);
  return (key) => groups.get(key) ?? [];
}

// Scrolls the pane alone, and only if it must.
function bringInto(pane, element) {
  const [frame, box] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom) pane.scrollTop += box.top - frame.top - frame.height / 4;
}
