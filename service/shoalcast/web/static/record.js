// How often the forecasts were right, and whether the ocean is still like the one that the model learned.
import { get, pathOf } from "./api.js";
import { fold, h, notice, quiet, table } from "./dom.js";
import { BASELINES, reliabilityPlot, skillPlot } from "./plots.js";
import { count, dateWords, fullDate, percent, sentence, variableName } from "./words.js";

const fixed = (value) => (value == null ? "–" : value.toFixed(2).replace("-", "−"));
const FORMS = { gain: gainWords, hit_rate: percent };
const COLUMNS = { gain: "Gain", hit_rate: "Hit rate", brier_skill: "Brier skill", auc: "AUC", lift: "Lift" };

/** A ratio of 1.24 is +24%. */
function gainWords(ratio) {
  if (ratio == null) return "–";
  const points = Math.round((ratio - 1) * 100);
  return `${points > 0 ? "+" : points < 0 ? "−" : ""}${Math.abs(points)}%`;
}

// A record that an older version stored lacks some scores until it is next updated.
const value = (scored, score) => (FORMS[score] ?? fixed)(scored.scores?.[score]);
const range = (scored, score) => scored.intervals?.[score]?.map((end) => (FORMS[score] ?? fixed)(end)).join(" to\u00a0");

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
    record.summary && h("p", { class: "worth" }, record.summary),
    quiet(
      `Tomorrow’s forecast, on ${count(overall.records, "catch record")} from ${fullDate(record.from)} to ${fullDate(record.to)}. Ranges are 95% intervals, given once there are enough weeks.`,
    ),
    overall.withheld
      ? notice("There are too few records to show figures without pointing to a vessel.", "plain")
      : [
          tiles(overall),
          rivals(overall),
          h("div", { class: "plots" }, skillPlot(record.by_lead), reliabilityPlot(overall.reliability)),
        ],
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

function tiles(overall) {
  const { effort } = overall;
  const tile = (name, figure, beside, meaning) =>
    h(
      "div",
      { class: "card" },
      h("h4", {}, name),
      h("p", { class: "headline" }, h("b", {}, figure), " ", beside),
      quiet(meaning),
    );
  const scored = (name, score, meaning, unit = "") =>
    overall.scores[score] != null && tile(name, value(overall, score) + unit, range(overall, score), meaning);
  return h(
    "div",
    { class: "tiles" },
    scored("Gain", "gain", "What the best-rated third of each day’s hauls caught, against all that day’s hauls."),
    scored("Hit rate", "hit_rate", "The share of high catches made within 15 nm of one of the five best grounds."),
    scored("Lift", "lift", "How much more often the best-rated tenth of hauls was a high catch.", "×"),
    scored("Brier skill", "brier_skill", "0 is no better than the average rate, and 1 is perfect."),
    scored("AUC", "auc", "How often a high catch was rated above a low one. A coin gets 0.5."),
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

/** The forecast's row, under this name, and then each baseline's. */
function rows(name, group) {
  const cells = (scored) =>
    Object.keys(COLUMNS).map((score) => [value(scored, score), h("small", {}, range(scored, score))]);
  const baselines = Object.entries(BASELINES).filter(([key]) => group.baselines?.[key]);
  return [
    [name, ...cells(group)],
    ...baselines.map(([key, words]) => [h("span", { class: "baseline" }, words), ...cells(group.baselines[key])]),
  ];
}

const scoreTable = (heading, body) => h("div", { class: "scores" }, table([heading, ...Object.values(COLUMNS)], body));

function rivals(overall) {
  return h(
    "div",
    { class: "card rivals" },
    h("h4", {}, "Beside simpler advice"),
    scoreTable("Advice", rows("Our forecast", overall)),
    quiet(
      "Recent catches: fish where we caught last. Climatology: fish where it is usually good in this season.",
      overall.baselines.booster && " Booster: a model of place, date, depth and sea temperature alone.",
    ),
  );
}

function scores(heading, groups, nameOf) {
  const named = (group) => [nameOf(group), h("small", {}, count(group.records, "record"))];
  return scoreTable(
    heading,
    groups.flatMap((group) => rows(named(group), group)),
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
