// Stacked bars and line charts. They take their colours from the style sheet, so they follow the theme.

const [CHART_WIDTH, CHART_HEIGHT] = [380, 210];
const PLOT = { left: 42, right: 366, top: 10, bottom: 170 };
const MOST_SERIES = 8;

// Each part is {name, share, label, tone, click}.
function stackedBar(parts) {
  const segments = parts
    .filter((part) => part.share > 0)
    .map(({ share, label, tone, click, text = percent(share) }) => {
      const attributes = { class: `segment fill-${tone}`, style: { flexGrow: 1000 * share }, title: label, "aria-label": label };
      const words = html("span", {}, text);
      return click ? button(words, click, { ...attributes, tabindex: -1 }) : html("div", { ...attributes, role: "img" }, words);
    });
  return html("div", { class: "stacked" }, segments);
}

function roundTicks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= most / 4) * power;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, number) => number * step);
}

const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
const SHARES = { ticks: [0, 0.25, 0.5, 0.75, 1], format: percent };

// Only as much of the range as the points and their intervals need.
function sharesAround(points) {
  const shares = points.flatMap((point) => point.slice(1));
  const [least, most] = [Math.min(...shares), Math.max(...shares)];
  const step = [5, 10, 20].find((size) => 100 * (most - least) <= 4 * size) ?? 25;
  const first = Math.min(100 / step - 1, Math.floor((100 * least) / step));
  const last = Math.max(first + 1, Math.ceil((100 * most) / step - 1e-9));
  return { ticks: Array.from({ length: last - first + 1 }, (_, number) => ((first + number) * step) / 100), format: percent };
}

// A series is {name, colour, dashes, points, shape}, and a point [x, y, low, high]. An axis is {ticks, format, label, isLog}.
function lineChart(series, across, up = SHARES) {
  const scale = ({ ticks, isLog, ends = [ticks[0], ticks.at(-1)] }, from, to) => {
    const bend = isLog ? Math.log : (value) => value;
    return (value) => +(from + ((to - from) * (bend(value) - bend(ends[0]))) / (bend(ends[1]) - bend(ends[0]) || 1)).toFixed(1);
  };
  const [x, y] = [scale(across, PLOT.left + 6, PLOT.right), scale(up, PLOT.bottom, PLOT.top)];
  const grid = up.ticks.map((tick) => [
    svg("path", { class: "grid", d: `M${PLOT.left} ${y(tick)}H${PLOT.right + 6}` }),
    svg("text", { x: PLOT.left - 6, y: y(tick) + 4, "text-anchor": "end" }, up.format(tick)),
  ]);
  const labels = across.ticks.map((tick) => svg("text", { x: x(tick), y: PLOT.bottom + 16, "text-anchor": "middle" }, across.format(tick)));
  const lines = series.map(({ name, colour, dashes = 0, points, shape }) => {
    const move = ([a, b], at) => (at === 0 ? `M${x(a)} ${y(b)}` : shape === "steps" ? `V${y(b)}H${x(a)}` : `L${x(a)} ${y(b)}`);
    const dots = points.map(([a, b, low, high]) => {
      const interval = low == null ? "" : ` (${up.format(low, 1)} to ${up.format(high, 1)})`;
      return [
        low != null && svg("path", { class: "whisker", d: `M${x(a)} ${y(low)}V${y(high)}` }),
        svg("circle", { cx: x(a), cy: y(b), r: points.length === 1 ? 5 : 2.6 }, svg("title", {}, `${name} at ${across.format(a)}: ${up.format(b, 1)}${interval}`)),
      ];
    });
    return svg("g", { class: `series colour-${colour} dashes-${dashes}` }, svg("path", { class: "line", d: points.map(move).join("") }), shape !== "steps" && dots);
  });
  const title = svg("text", { x: (PLOT.left + PLOT.right) / 2, y: CHART_HEIGHT - 5, "text-anchor": "middle" }, across.label);
  return svg("svg", { class: "chart", viewBox: `0 0 ${CHART_WIDTH} ${CHART_HEIGHT}`, role: "img", "aria-label": `Chart against ${across.label}` }, grid, labels, title, lines);
}

function lineKey(label, colour, dashes) {
  const line = svg("g", { class: `series colour-${colour} dashes-${dashes}` }, svg("path", { class: "line", d: "M0 4H22" }));
  return html("li", {}, svg("svg", { width: 22, height: 8 }, line), label);
}
