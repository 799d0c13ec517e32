// The columns and filters of the table of traces.

const MOST_LABELS = 30;
const outcomeOf = (row) => row.outcome ?? "ungraded";
const outcomeFilter = (outcome) => capital(OUTCOMES[outcome].name);
const isGradedOtherwise = (row) => row.recorded != null && row.matches != null && row.recorded !== row.matches;
const leftOut = (row) => notice(`To keep this page small, this trace is not in it. See it with \`thoughtdag view SOURCE --id ${row.id}\`.`);

const TRACE_FILTERS = {
  "All traces": () => true,
  ...Object.fromEntries(Object.keys(OUTCOMES).map((outcome) => [outcomeFilter(outcome), (row) => outcomeOf(row) === outcome])),
  "The harness graded differently": isGradedOtherwise,
  "Wrong, where another is right": (row) => row.correct === false && row.isSolved,
  "Refuted step": (row) => row.refuted > 0,
  "Right answer, refuted step": (row) => row.correct === true && row.refuted > 0,
  "Wrong answer, no refuted step": (row) => row.outcome === "wrong" && row.refuted === 0,
  "Suspect step": (row) => row.suspect != null,
  "Unused step": (row) => row.unused > 0,
};

// A problem is [what the cell shows, its text], and an answer those and its value.
function textColumn(key, label, texts, numberOf = (entry) => entry[key]) {
  const of = (entry) => texts[numberOf(entry)];
  return { key, label, value: (entry) => of(entry)?.[2] ?? of(entry)?.[1], cell: (entry) => of(entry) && rich(of(entry)[0]) };
}

function analysisColumn([name, values]) {
  const value = (row) => row.analyses?.[name];
  const isNumber = values.every((each) => typeof each === "number");
  const cell = (row) => value(row) != null && (isNumber ? value(row).toLocaleString("en", { maximumFractionDigits: 2 }) : String(value(row)));
  return { key: `analysis-${name}`, label: name.replaceAll("_", " "), isNumber, cell, value: isNumber ? value : (row) => value(row)?.toString() };
}

// A filter for each label, and one for the numbers above the median.
function analysisFilters([name, values]) {
  const numbers = values.filter((value) => typeof value === "number").sort((a, b) => a - b);
  const median = numbers[(numbers.length - 1) >> 1];
  const labels = [...new Set(values.filter((value) => typeof value !== "number"))].slice(0, MOST_LABELS);
  const filters = labels.map((label) => [`${name}: ${label}`, (row) => row.analyses?.[name] === label]);
  if (numbers.length > 0) filters.push([`${name}: above ${+median.toPrecision(3)}`, (row) => row.analyses?.[name] > median]);
  return filters;
}

function traceListing({ rows, problems, answers, groupings }, changed) {
  const solved = new Set(rows.filter((row) => row.correct).map((row) => row.problemKey));
  for (const row of rows) row.isSolved = row.problemKey != null && solved.has(row.problemKey);
  const number = (key, label, format = (value) => value.toLocaleString("en")) => ({ key, label, isNumber: true, cell: (row) => row[key] != null && format(row[key], row) });
  const faults = (count) => (count ? html("span", { class: "tag tone-bad" }, `✗ ${count}`) : "0");
  const outcome = (row) => [tag(OUTCOMES[outcomeOf(row)]), isGradedOtherwise(row) && html("small", {}, row.recorded === row.correct ? ` we: ${row.matches ? "right" : "no match"}` : ` harness: ${row.recorded ? "right" : "wrong"}`)];
  const names = new Set(rows.flatMap((row) => Object.keys(row.analyses ?? {})));
  const analyses = [...names].map((name) => [name, rows.map((row) => row.analyses?.[name]).filter((value) => value != null)]);
  const filters = { ...TRACE_FILTERS, ...Object.fromEntries(analyses.flatMap(analysisFilters)) };
  const columns = [
    { key: "id", label: "Trace" },
    ...groupings.map(([by]) => ({ key: by, label: capital(by), value: (row) => row.groups[by] })),
    textColumn("problem", "Problem", problems),
    { key: "outcome", label: "Outcome", cell: outcome },
    textColumn("answer", "Answer", answers),
    textColumn("gold", "Gold", answers),
    number("nodes", "Nodes"),
    number("closeness", "Closeness", (closeness) => closeness.toFixed(2)),
    number("refuted", "Refuted", faults),
    number("unused", "Unused"),
    number("characters", "Characters"),
    number("score", "Score"),
    ...analyses.filter(([, values]) => values.some((value) => value !== "found")).map(analysisColumn),
    number("errors", "Errors"),
    number("tokens", "Tokens"),
    number("dollars", "Cost", (_, row) => row.money),
  ];
  const words = (row) => [row.id, row.labels, ...Object.values(row.groups), problems[row.problem]?.[1], answers[row.answer]?.[1], answers[row.gold]?.[1]];
  return new Listing({ noun: "trace", entries: withAddresses(rows, "trace"), columns, filters, words, changed });
}
