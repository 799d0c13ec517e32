// Shows the one subject, or the report and whichever of its traces or problems the address names.

const data = JSON.parse(document.getElementById("data").textContent);
const batches = document.querySelectorAll("script.batch");
let current;

function display(page, focused) {
  if (page !== current) {
    current?.element.remove();
    document.body.append((current = page).element);
  }
  document.title = [page.title, page !== report && report?.title, "thoughtdag"].filter(Boolean).join(" · ");
  scrollTo(0, 0);
  page.show?.();
  if (history.state?.scroll != null) scrollTo(0, history.state.scroll);
  page.settle?.();
  if (!report || page === report) return;
  const label = focused.matches("select") && focused.ariaLabel;
  const twin = [...page.element.querySelectorAll("select")].find((select) => select.ariaLabel === label);
  (navigation.element.contains(focused) ? focused : (twin ?? page.element.querySelector("h1"))).focus({ preventScroll: true });
}

async function subjectOf({ stored }) {
  if (!stored) return null;
  const bytes = Uint8Array.from(atob(batches[stored[0]].textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[stored[1]];
}

function message(title, ...content) {
  const heading = html("div", { class: "title" }, navigation.element, html("h1", { tabindex: -1 }, title), themeButton());
  return { title, element: html("div", { class: "report" }, html("header", {}, heading), content) };
}

// Gives a function that makes the page, so that nothing is built for an address that has been left since.
async function find(wanted) {
  report.read(wanted);
  const isTrace = wanted.trace != null;
  if (!isTrace && wanted.problem == null) return () => report;
  const listing = isTrace ? report.traces : report.problems;
  const found = listing ? named(listing.entries, wanted.trace ?? wanted.problem, wanted.text) : [];
  navigation.point(listing ?? report.traces, found.length === 1 ? found[0] : undefined);
  const [noun, name] = isTrace ? ["trace", wanted.trace] : ["problem", wanted.problem];
  if (found.length === 0) {
    const why = wanted.text ? "It was removed, or its text has changed." : "It was removed, or the link is to another report.";
    return () => message(`No such ${noun}`, notice(`This report has no ${noun} ${name}. ${why}`));
  }
  if (found.length > 1) {
    const label = (entry) => [entry.id, ...Object.values(entry.groups ?? {})].join(" · ");
    const choices = found.map((entry) => html("li", {}, link(label(entry), { ...listAddress(), ...entry.address })));
    return () => message(name, notice(`${found.length} ${noun}s have this id.`), html("ul", {}, choices));
  }
  if (!isTrace) {
    const sides = await Promise.all(chosenSamples(found[0], wanted).map(async (row) => [row, await subjectOf(row)]));
    return () => new SidesPage(found[0], sides, navigation.element);
  }
  const subject = await subjectOf(found[0]);
  return () => (subject ? new SubjectPage(subject, navigation.element) : message(name, leftOut(found[0])));
}

let arrivals = 0;
let shown = 0;

async function arrive() {
  const arrival = ++arrivals;
  const make = report ? await find(address()) : () => current ?? new SubjectPage(data.subject);
  if (arrival !== arrivals) return;
  const focused = document.activeElement;
  display(make(), focused);
  shown = arrival;
}

function keepPlace() {
  if (shown === arrivals) remember({ scroll: scrollY, ...current.place?.() });
}

const navigation = new Navigation();
const report = data.report && new ReportPage(data.report);
let resting;

history.scrollRestoration = "manual";
document.documentElement.dataset.theme = keptTheme() ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.altKey || current?.press?.(event));
addEventListener("scroll", () => (clearTimeout(resting), (resting = setTimeout(keepPlace, 120))), { capture: true });
for (const name of ["leaving", "beforeunload"]) addEventListener(name, keepPlace);
for (const name of ["arrived", "popstate"]) addEventListener(name, arrive);
NARROW.addEventListener("change", () => current instanceof SubjectPage && current.show());
arrive();
