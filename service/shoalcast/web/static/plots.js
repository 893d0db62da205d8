// The track record's two figures.
import { h, quiet, svg } from "./dom.js";
import { percent } from "./words.js";

export const BASELINES = { recent_catches: "Recent catches", climatology: "Climatology", booster: "Booster" };
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 240, 42, 16, 10, 38];

/** Each axis has `ticks`, from its least to its greatest, and `words` for one. `draw` is given their scales. */
function plot(title, across, up, draw, key) {
  const scale =
    ({ ticks }, from, to) =>
    (value) =>
      from + ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (to - from);
  const [x, y] = [scale(across, LEFT, WIDTH - RIGHT), scale(up, HEIGHT - BOTTOM, TOP)];
  const line = (points, kind) =>
    svg("polyline", { class: kind, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    up.ticks.map((tick) => [
      line(
        [
          [across.ticks[0], tick],
          [across.ticks.at(-1), tick],
        ],
        "rule",
      ),
      svg("text", { x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, up.words(tick)),
    ]),
    across.ticks.map((tick) =>
      svg("text", { x: x(tick), y: HEIGHT - BOTTOM + 16, "text-anchor": "middle" }, across.words(tick)),
    ),
    svg("text", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, across.title),
    draw(line, (a, b, r) => svg("circle", { cx: x(a), cy: y(b), r })),
  );
  return h("figure", { class: "card" }, h("h4", {}, title), picture, quiet(key));
}

export function skillPlot(byLead) {
  const points = (pick) =>
    byLead
      .filter((group) => !group.withheld)
      .map((group) => [group.lead, pick(group)])
      .filter(([, value]) => value != null);
  const ours = points((group) => group.scores.brier_skill);
  const theirs = Object.keys(BASELINES)
    .map((name) => [name, points((group) => group.baselines[name]?.scores.brier_skill)])
    .filter(([, found]) => found.length);
  const [low, high] = [0, 1].map((end) => points((group) => group.intervals.brier_skill?.[end]));
  const all = [ours, ...theirs.map(([, found]) => found), low, high].flat().map(([, value]) => value);
  const step = Math.ceil((Math.max(0.1, ...all) - Math.min(0, ...all)) * 2) / 10;
  const [first, final] = [Math.floor(Math.min(0, ...all) / step), Math.ceil(Math.max(0.1, ...all) / step)];
  const up = {
    ticks: Array.from({ length: final - first + 1 }, (_, n) => (first + n) * step),
    words: (tick) => tick.toFixed(1),
  };
  const across = { title: "Days ahead", ticks: byLead.map((group) => group.lead), words: String };
  const draw = (line, dot) => [
    line([...low, ...high.reverse()], "band"),
    theirs.map(([name, found]) => line(found, name)),
    line(ours, "ours"),
    ours.map((point) => dot(...point, 3)),
  ];
  const key = [["ours", "Forecast"], ...theirs.map(([name]) => [name, BASELINES[name]])];
  return plot(
    "Brier skill",
    across,
    up,
    draw,
    key.map(([kind, text]) => h("span", { class: `line ${kind}` }, text)),
  );
}

export function reliabilityPlot(bins) {
  const axis = { title: "Forecast chance", ticks: [0, 0.25, 0.5, 0.75, 1], words: percent };
  const most = Math.max(...bins.map((bin) => bin.count));
  const draw = (line, dot) => [
    line(
      [
        [0, 0],
        [1, 1],
      ],
      "diagonal",
    ),
    line(
      bins.map((bin) => [bin.forecast, bin.observed]),
      "ours",
    ),
    bins.map((bin) => dot(bin.forecast, bin.observed, 2 + 5 * Math.sqrt(bin.count / most))),
  ];
  return plot("How often the catch was high", axis, axis, draw, "On the diagonal, the chances mean what they say.");
}
