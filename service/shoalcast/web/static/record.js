// How often the forecasts were right, and whether the ocean is still like the one that the model learned.
import { get, pathOf } from "./api.js";
import { fold, h, notice, quiet, table } from "./dom.js";
import { reliabilityPlot, skillPlot } from "./plots.js";
import { count, dateWords, fullDate, percent, sentence, variableName } from "./words.js";

const fixed = (value) => (value == null ? "–" : value.toFixed(2).replace("-", "−"));
const interval = (span) => span && `${fixed(span[0])} to ${fixed(span[1])}`;

export async function recordView({ fishery }) {
  const [record, drift] = await Promise.all(["track-record", "drift"].map((path) => get(pathOf(fishery, path))));
  const panel = [
    h("p", { class: "kicker" }, sentence(fishery.species)),
    h("h2", {}, "Track record"),
    fishery.simulated && notice("SIMULATED data. These figures say nothing of a real fishery."),
    record.recent?.concern && notice(record.recent.concern.message, "stop"),
    part("issued", "Forecasts as they were issued", record.issued),
    record.hindcasts && part("hindcasts", "Hindcasts: made afterwards, and never advice", record.hindcasts),
    driftPart(fishery, drift),
  ];
  return { panel };
}

function part(id, title, record) {
  const section = (...children) => h("section", { id, class: "part" }, h("h3", {}, title), children);
  if (!record) return section(quiet("None has met a catch record yet. Scores appear as logbooks arrive."));
  const { overall } = record;
  const month = (group) => dateWords(`${group.month}-01`, { month: "short", year: "numeric" });
  return section(
    quiet(
      `Tomorrow’s forecast, on ${count(overall.records, "catch record")} from ${fullDate(record.from)} to ${fullDate(record.to)}. Ranges are 95% intervals, given once there are enough weeks.`,
    ),
    overall.withheld
      ? notice("There are too few records to show figures without pointing to a vessel.", "plain")
      : [tiles(overall), h("div", { class: "plots" }, skillPlot(record.by_lead), reliabilityPlot(overall.reliability))],
    fold(
      `${id}-leads`,
      "By days ahead",
      scores("Days ahead", record.by_lead, (group) => group.lead),
    ),
    fold(`${id}-months`, "By month", scores("Month", record.by_month, month)),
    fold(
      `${id}-models`,
      "By model",
      scores("Model", record.by_version, (group) => group.version),
    ),
  );
}

function tiles({ scores, intervals, effort }) {
  const tile = (name, value, range, meaning) =>
    h(
      "div",
      { class: "card" },
      h("h4", {}, name),
      h("p", { class: "headline" }, h("b", {}, value), " ", range),
      quiet(meaning),
    );
  return h(
    "div",
    { class: "tiles" },
    tile(
      "Lift",
      `${fixed(scores.lift)}×`,
      interval(intervals.lift),
      "How much more often the best-rated tenth of hauls was a high catch.",
    ),
    tile(
      "Brier skill",
      fixed(scores.brier_skill),
      interval(intervals.brier_skill),
      "0 is no better than the average rate, and 1 is perfect.",
    ),
    tile(
      "AUC",
      fixed(scores.auc),
      interval(intervals.auc),
      "How often a high catch was rated above a low one. A coin gets 0.5.",
    ),
    effort &&
      tile("Fished in the grounds", percent(effort.inside_grounds), `of ${effort.counted_in}`, effortWords(effort)),
  );
}

function effortWords({ sea_in_grounds, high_inside, high_outside }) {
  const both = high_inside !== null && high_outside !== null;
  const catches = both
    ? ` Catches were high ${percent(high_inside)} of the time inside, and ${percent(high_outside)} outside.`
    : "";
  return `They covered ${percent(sea_in_grounds)} of the sea.${catches}`;
}

function scores(heading, groups, nameOf) {
  const ranged = (group, score) => [fixed(group.scores?.[score]), h("small", {}, interval(group.intervals?.[score]))];
  const rows = groups.map((group) => [
    nameOf(group),
    group.records,
    ...["brier_skill", "auc", "lift"].map((score) => ranged(group, score)),
    ...["climatology", "recent_catches"].map((name) => fixed(group.baselines?.[name].scores.brier_skill)),
  ]);
  return table(
    [heading, "Records", "Brier skill", "AUC", "Lift", "Skill of the usual chance", "Skill of the last catches"],
    rows,
  );
}

function driftPart(fishery, drift) {
  const section = (...children) =>
    h("section", { id: "drift", class: "part" }, h("h3", {}, "Is the ocean as the model knows it?"), children);
  if (!drift) return section(quiet("This has not been checked yet."));
  const row = (name, one) => [name, sentence(one.state), fixed(one.drift), percent(one.missing)];
  return section(
    quiet(`On ${fullDate(drift.day)}. Drift is in standard deviations of the same season in the training years.`),
    drift.concerns.map(({ message }) => notice(message)),
    table(
      ["Input", "State", "Drift", "Missing"],
      [
        ...drift.inputs.map((one) => row(variableName(fishery, one.variable), one)),
        row("The forecasts", drift.predictions),
      ],
    ),
  );
}
