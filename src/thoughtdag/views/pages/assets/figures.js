// The figures that explain a score, for the systems that are chosen. One with nothing to show is left out.

const OUTCOMES = {
  correct: { name: "correct", symbol: "✓", tone: "good" },
  wrong: { name: "wrong", symbol: "✗", tone: "bad" },
  undecided: { name: "undecided", symbol: "?", tone: "warn" },
  "no-answer": { name: "no answer", symbol: "○", tone: "warn" },
  unfinished: { name: "unfinished", symbol: "…", tone: "warn" },
  looping: { name: "looping", symbol: "↻", tone: "warn" },
  failed: { name: "failed request", symbol: "⊘", tone: "muted" },
  malformed: { name: "malformed", symbol: "⊘", tone: "bad" },
  ungraded: { name: "not graded", symbol: "–", tone: "muted" },
};

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const figure = (title, ...content) => html("figure", {}, html("figcaption", {}, title), content);

function figureTable(rows) {
  const columns = [...new Set(rows.toSorted((a, b) => Object.keys(b).length - Object.keys(a).length).flatMap(Object.keys))];
  const cells = (tag, values) => values.map((value, at) => html(tag, { class: at > 0 && "number" }, value ?? "–"));
  const heading = (column) => (/^(pass|majority)[@^]|^p$|_/.test(column) ? column : capital(column));
  const body = rows.map((row) => html("tr", {}, cells("td", columns.map((column) => row[column]))));
  const table = html("table", {}, html("thead", {}, html("tr", {}, cells("th", columns.map(heading)))), html("tbody", {}, body));
  return html("div", { class: "scroll", tabindex: 0 }, table);
}

function outcomeFigures(systems, pick) {
  if (systems.every((system) => sum(Object.values(system.outcomes)) === 0)) return null;
  const withRest = (amounts, total) => ({ ...amounts, ungraded: Math.max(0, +(total - sum(Object.values(amounts))).toFixed(9)) });
  const counts = (system) => withRest(system.outcomes, system.traces);
  const bars = (listed, amountsOf, told, after) =>
    html(
      "div",
      { class: "bars" },
      listed.map((system) => {
        const amounts = amountsOf(system);
        const parts = Object.entries(OUTCOMES).map(([outcome, { name }]) => {
          const share = (amounts[outcome] ?? 0) / sum(Object.values(amounts));
          return { share, tone: outcome, label: `${name}: ${told(system, amounts[outcome] ?? 0, share)}`, click: pick && (() => pick(system, outcome)) };
        });
        return html("div", {}, html("p", {}, html("b", {}, system.name), html("span", {}, after(system))), stackedBar(parts));
      }),
    );
  const wrote = systems.filter((system) => system.output?.total > 0);
  const key = Object.entries(OUTCOMES).map(([outcome, { name }]) => {
    const count = sum(systems.map((system) => counts(system)[outcome] ?? 0));
    return count > 0 && html("li", {}, html("i", { class: `swatch fill-${outcome}` }), name, systems.length === 1 && ` ${count.toLocaleString("en")}`);
  });
  const ofTraces = (system, count, share) => `${counted(count, "trace")}, ${percent(share, 1)}`;
  const ofOutput = (system, share) => `${percent(share, 1)} of the ${system.output.unit}`;
  const mean = ({ output, traces }) => `${counted(Math.round(output.total / traces), output.unit.slice(0, -1))} a trace`;
  return html(
    "section",
    { class: "outcomes" },
    figure("Outcomes", bars(systems, counts, ofTraces, (system) => counted(system.traces, "trace"))),
    wrote.length > 0 && figure("Where the output went", bars(wrote, (system) => withRest(system.output.shares, 1), ofOutput, mean)),
    html("ul", { class: "key", "aria-label": "Legend" }, key),
  );
}

// `lines` gives a system's points for each style of line, by name.
function systemChart(title, systems, lines, axes, caption, shape) {
  const drawn = systems.filter((system) => Object.values(lines(system)).some((points) => points.length > 0));
  if (drawn.length === 0) return null;
  const shown = drawn.slice(0, MOST_SERIES);
  const styles = Object.keys(lines(shown[0]));
  const series = shown.flatMap((system) =>
    Object.values(lines(system)).flatMap((points, dashes) => (points.length > 0 ? { name: `${system.name}, ${styles[dashes]}`, colour: system.colour, dashes, points, shape } : [])),
  );
  const used = styles.map((style, dashes) => series.some((each) => each.dashes === dashes) && lineKey(style, systems.length > 1 ? "none" : shown[0].colour, dashes));
  const key = [systems.length > 1 && shown.map((system) => lineKey(system.name, system.colour, 0)), (used.filter(Boolean).length > 1) && used];
  const rest = drawn.length > shown.length && ` The first ${MOST_SERIES} of ${drawn.length} are drawn; choose another to see it.`;
  return figure(title, lineChart(series, ...axes(series.flatMap((each) => each.points))), html("ul", { class: "key" }, key), hint(caption, rest));
}

function chartFigures(systems) {
  const logAxis = (label) => (points) => {
    const values = [...new Set(points.map(([x]) => x))].sort((a, b) => a - b);
    const ticks = values.filter((_, at) => at % Math.ceil(values.length / 7) === 0);
    return [{ ticks, ends: [values[0], values.at(-1)], format: compact, label, isLog: true }];
  };
  const most = (points, at) => Math.max(...points.map((point) => point[at])) || 1;
  const tokens = (points) => ({ ticks: roundTicks(most(points, 0)), format: compact, label: "mean tokens per problem, input and output" });
  const column = (rows, at) => (rows.length > 1 ? rows.map((row) => [row[0], row[at]]) : []);
  const fromOne = (system, points, length) => (points.length > 0 && system.accuracy ? [[1, ...system.accuracy], ...points].map((point) => point.slice(0, length)) : []);
  const thinkers = systems.filter((system) => system.thinkers > 0);
  const thought = sum(thinkers.map((system) => system.thinkers));
  const votes = systems.some((system) => system.majority.length > 0);
  const isCrowded = votes && systems.length > 2;
  const charts = [
    systemChart(
      "Accuracy against a cap on thinking",
      systems,
      ({ caps }) => ({ "if cut off": column(caps, 1) }),
      logAxis("cap, in characters"),
      `Over the ${thought.toLocaleString("en")} of ${counted(sum(systems.map((system) => system.traces)), "trace")} that have thinking. ` +
        "A trace that the cap cuts off counts as wrong.",
    ),
    systemChart(
      votes ? "majority@k" : "pass@k",
      systems,
      (system) => ({
        "majority@k": fromOne(system, system.majority, isCrowded ? 2 : 4),
        "pass@k": fromOne(system, isCrowded ? [] : system.pass, 2),
        "best of k, by score": fromOne(system, isCrowded ? [] : system.best, 2),
      }),
      (points) => [...logAxis("samples, k")(points), sharesAround(points)],
      [votes && `majority@k is how often the commonest answer among k samples is right${isCrowded ? "" : ", with its 95% interval"}. `, !isCrowded && "pass@k is how often any of k is."],
    ),
    systemChart(
      "Closeness curve",
      systems,
      ({ curve }) => ({ curve }),
      () => [{ ticks: SHARES.ticks, format: String, label: "t" }],
      "The share that are right, and use at least t of their steps.",
      "steps",
    ),
    systemChart(
      "Accuracy against tokens",
      systems,
      (system) => ({ "pass@1": system.tokens && system.accuracy ? [[system.tokens, ...system.accuracy]] : [] }),
      (points) => [tokens(points)],
      "pass@1, with its 95% interval.",
    ),
    systemChart(
      "Errors against tokens",
      systems,
      (system) => ({ errors: system.tokens && system.errors != null ? [[system.tokens, system.errors]] : [] }),
      (points) => [tokens(points), { ticks: roundTicks(most(points, 1)), format: compact }],
      "The mean errors in an answer.",
    ),
  ].filter(Boolean);
  const told = systems.length === 1 && systems[0].thinking.length > 0 && figure("The thinking", factList(systems[0].thinking, "table"));
  return [charts, told];
}

// A figure that only some systems have would pass for one of all their traces.
function pooled(whole, systems) {
  const cells = Object.entries(whole.cells).filter(([column]) => systems.every((system) => column in system.cells));
  return { ...whole, cells: Object.fromEntries(cells) };
}

function seriesFigures(series) {
  if (series.length === 0) return null;
  const steps = series.flatMap((run) => run.steps);
  const across = { ticks: roundTicks(Math.max(...steps)), format: compact, label: "training step" };
  const line = (run, values, name, colour) => ({ name, colour: colour % MOST_SERIES, points: values.map((value, at) => [run.steps[at], value].flat()) });
  const chart = (title, lines, up) => {
    const points = lines.flatMap((each) => each.points);
    const key = lines.length > 1 && html("ul", { class: "key" }, lines.map((each) => lineKey(each.name, each.colour, 0)));
    return points.length > 0 && figure(title, lineChart(lines, across, up(points)), key);
  };
  const fromZero = (points) => ({ ticks: roundTicks(Math.max(1, ...points.map((point) => point[1]))), format: compact });
  return html(
    "section",
    { class: "charts" },
    chart("pass@1 by step", series.map((run, at) => line(run, run.scores, run.name || "pass@1", at)), sharesAround),
    chart(`Mean ${series[0].unit} by step`, series.map((run, at) => line(run, run.lengths, run.name || run.unit, at)), fromZero),
    series.map((run) => {
      const lines = Object.entries(run.outcomes).map(([name, shares], at) => line(run, shares, name, at + 1));
      return chart(`${Object.keys(run.outcomes).length === 1 ? capital(lines[0].name) : "Outcomes"} by step ${run.name}`, lines, sharesAround);
    }),
  );
}

function taskFigure(tasks) {
  return tasks.length > 0 && html("section", { class: "tasks" }, html("h2", {}, "pass@1 by task"), figureTable(tasks));
}

function scoreFigure(by, systems, allMeanings) {
  const rows = systems.map((system) => ({ [by]: system.name, ...system.cells }));
  const meanings = Object.entries(allMeanings).filter(([column]) => rows.some((row) => column in row));
  return html("div", { class: `scores ${Object.keys(rows[0]).length > 7 ? "wide" : ""}` }, html("h2", {}, meanings.length > 0 ? "Scores" : "Counts"), figureTable(rows), meanings.length > 0 && hint(meanings.map(([, meaning]) => meaning).join(" ")));
}

function shapeFigure(shapes) {
  const caption = hint("Means, with each trace's largest degrees. An imperfect trace is right, but leaves a step unused.");
  return shapes.length > 0 && html("details", {}, html("summary", {}, "Shape by class"), figureTable(shapes), caption);
}

function probeFigure(points = []) {
  const series = [{ name: "right", colour: 0, points }];
  const caption = "How often the model is right when it is stopped there and made to answer, with 95% intervals.";
  const chart = () => figure("Accuracy against thinking", lineChart(series, { ...SHARES, label: "share of the thinking" }), hint(caption));
  return points.length > 0 && html("section", { class: "charts" }, chart());
}
