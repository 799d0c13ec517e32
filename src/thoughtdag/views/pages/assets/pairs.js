// Two systems against each other: the difference with its interval, and the problems won and lost.

const pairName = (pair) => `${pair.b} against ${pair.a}`;
const points = (share) => `${share > 0 ? "+" : share < 0 ? "−" : ""}${Math.abs(100 * share).toFixed(1)}`;
const rightAmong = (rows) => rows.filter((row) => row.correct).length;
const winFilters = (pair) => [`Won by ${pair.a}`, `Won by ${pair.b}`];

function differenceFigure({ a, b, difference: [value, low, high] }) {
  const ticks = roundTicks(1.15 * Math.max(0.02, -low, high)).filter((_, at, all) => all.length < 5 || at % 2 === 0 || at === all.length - 1);
  const at = (share) => percent(0.5 + share / (2 * ticks.at(-1)), 2);
  const axis = [...ticks.slice(1).map((tick) => -tick), ...ticks].map((tick) => html("span", { style: { left: at(tick) } }, points(tick).replace(/\.0$/, "")));
  const label = `${points(value)} points, with a 95% interval from ${points(low)} to ${points(high)}`;
  return figure(
    "Difference in pass@1, with its 95% interval",
    html(
      "div",
      { class: "difference", role: "img", "aria-label": label },
      html("i", { class: "zero" }),
      html("i", { class: "interval", style: { left: at(low), width: percent((high - low) / (2 * ticks.at(-1)), 2) } }),
      html("b", { style: { left: at(value) } }, points(value)),
      html("div", { class: "ticks" }, axis),
    ),
    html("p", { class: "ends" }, html("span", {}, `← ${a} is better`), html("span", {}, `${b} is better →`)),
  );
}

function winFigure(pair, pick) {
  const level = pair.shared - sum(pair.wins);
  const [first, second] = winFilters(pair);
  const parts = [[first, pair.wins[0], "a"], ["Level", level, "ungraded"], [second, pair.wins[1], "b"]];
  const bar = parts.map(([name, count, tone]) => ({ share: count / pair.shared, text: count.toLocaleString("en"), label: `${name}: ${count}`, tone, click: pick && (() => pick(name)) }));
  const key = parts.map(([name, count, tone]) => html("li", {}, html("i", { class: `swatch fill-${tone}` }), `${name}: ${count.toLocaleString("en")}`));
  const ids = [[first, pair.onlyA], [second, pair.onlyB]].filter(([, own]) => own?.length > 0).map(([name, own]) => [name, own.join(", ")]);
  return figure("Problems won and lost", stackedBar(bar), html("ul", { class: "key" }, key), factList(ids, "table"));
}

function pairFigures({ pairs, correction }, pair, choose, pick) {
  const row = (each) => ({
    Pair: button(pairName(each), () => choose(each), { class: "choice", "aria-current": String(each === pair) }),
    Points: each.difference && points(each.difference[0]),
    "95% interval": each.difference && `${points(each.difference[1])} to ${points(each.difference[2])}`,
    p: each.p,
    Wins: each.wins[1],
    Losses: each.wins[0],
    Problems: each.shared,
    Mostly: each.cause || null,
  });
  return [
    pairs.length > 1 && html("section", { class: "pairs" }, figureTable(pairs.map(row)), hint(correction)),
    html(
      "section",
      { class: "pair" },
      html("div", { class: "verdict" }, html("h2", {}, pair.verdict), Boolean(pair.gap) && html("p", { class: "gap" }, pair.gap), pair.shared > 0 && hint(pair.facts.map(([label, fact]) => `${label}: ${fact}.`).join(" "))),
      pair.difference && [differenceFigure(pair), winFigure(pair, pair.problems.length > 0 && pick)],
    ),
  ];
}

function problemListing(pair, { rows, problems, answers }, changed) {
  const entries = pair.problems.map(([id, ...numbers]) => {
    const sides = numbers.map((side) => side.map((number) => rows[number]));
    const shares = sides.map((side) => rightAmong(side) / side.length);
    const { text, isPlace, gold } = sides[0][0];
    return { id, text, isPlace, gold, problem: sides.flat().find((row) => row.problem != null)?.problem, sides, shares, names: [pair.a, pair.b] };
  });
  const side = (key, at) => {
    const cell = ({ sides: { [at]: own } }) =>
      own.length > 1 ? `${rightAmong(own)} of ${own.length} right` : [tag(OUTCOMES[outcomeOf(own[0])]), " ", own[0].answer != null && rich(answers[own[0].answer][0])];
    return { key, label: pair[key], value: (entry) => entry.shares[at], cell };
  };
  const [first, second] = winFilters(pair);
  const differs = ({ shares: [a, b] }) => a !== b;
  const filters = {
    ...(entries.some(differs) && { "Won or lost": differs }),
    "All problems": () => true,
    [first]: ({ shares: [a, b] }) => a > b,
    [second]: ({ shares: [a, b] }) => a < b,
    Level: (entry) => !differs(entry),
    "Both right": ({ shares }) => shares.every((share) => share === 1),
    "Both wrong": ({ shares }) => shares.every((share) => share === 0),
  };
  const columns = [{ key: "id", label: "Id" }, textColumn("problem", "Problem", problems), textColumn("gold", "Gold", answers), side("a", 0), side("b", 1)];
  const words = (entry) => [entry.id, problems[entry.problem]?.[1], ...[entry.gold, ...entry.sides.flat().map((row) => row.answer)].map((number) => answers[number]?.[1])];
  return new Listing({ noun: "problem", entries: withAddresses(entries, "problem"), columns, filters, words, changed });
}
