// The columns and filters of the table of traces.

const outcomeOf = (row) => row.outcome ?? "ungraded";
const outcomeFilter = (outcome) => capital(OUTCOMES[outcome].name);
const isGradedOtherwise = (row) => row.recorded != null && row.correct != null && row.recorded !== row.correct;
const leftOut = (row) => notice(`To keep this page small, this trace is not in it. See it with \`thoughtdag view SOURCE --id ${row.id}\`.`);

const TRACE_FILTERS = {
  "All traces": () => true,
  ...Object.fromEntries(Object.keys(OUTCOMES).map((outcome) => [outcomeFilter(outcome), (row) => outcomeOf(row) === outcome])),
  "The harness graded otherwise": isGradedOtherwise,
  "Declared the right answer and left it": (row) => row.left === true,
  "Wrong, where another is right": (row) => row.correct === false && row.isSolved,
  "Refuted step": (row) => row.refuted > 0,
  "Right answer, refuted step": (row) => row.correct === true && row.refuted > 0,
  "Wrong answer, no refuted step": (row) => row.outcome === "wrong" && row.refuted === 0,
  "False step in the thinking": (row) => row.falseThoughts > 0,
  "Suspect step": (row) => row.suspect != null,
  "Unused step": (row) => row.unused > 0,
};

// A problem is [what the cell shows, its text], and an answer those and its value.
function textColumn(key, label, texts, numberOf = (entry) => entry[key]) {
  const of = (entry) => texts[numberOf(entry)];
  return { key, label, value: (entry) => of(entry)?.[2] ?? of(entry)?.[1], cell: (entry) => of(entry) && rich(of(entry)[0]) };
}

function traceListing({ rows, problems, answers, groupings }, changed) {
  const solved = new Set(rows.filter((row) => row.correct).map((row) => row.problemKey));
  for (const row of rows) row.isSolved = row.problemKey != null && solved.has(row.problemKey);
  const number = (key, label, format = (value) => value.toLocaleString("en")) => ({ key, label, isNumber: true, cell: (row) => row[key] != null && format(row[key], row) });
  const faults = (count) => (count ? html("span", { class: "tag tone-bad" }, `✗ ${count}`) : "0");
  const outcome = (row) => [tag(OUTCOMES[outcomeOf(row)]), isGradedOtherwise(row) && html("small", {}, ` harness: ${row.recorded ? "right" : "wrong"}`)];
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
    number("firstAnswer", "Answer at", (share) => percent(share)),
    number("errors", "Errors"),
    number("tokens", "Tokens"),
    number("dollars", "Cost", (_, row) => row.money),
  ];
  const words = (row) => [row.id, row.labels, ...Object.values(row.groups), problems[row.problem]?.[1], answers[row.answer]?.[1], answers[row.gold]?.[1]];
  return new Listing({ noun: "trace", entries: withAddresses(rows, "trace"), columns, filters: TRACE_FILTERS, words, changed });
}
