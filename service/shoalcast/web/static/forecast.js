// Where to go: current advice for today or a coming day.
import { addressOf, go } from "./address.js";
import { attempt, get, pathOf } from "./api.js";
import { cellOutlook } from "./cell.js";
import { h, notice, quiet } from "./dom.js";
import { boatForm, boatOf, groundList, startOf } from "./grounds.js";
import { files, flagNotes, inputAges, smallPrint } from "./run.js";
import { LAST_LEAD, layerMenu, loadSheet, scenesOf } from "./scene.js";
import { addDays, count, dateWords, daysBetween, fullDate, sentence } from "./words.js";

const edition = ({ issue_date, revision, age_days }) => String([issue_date, revision, age_days]);

export async function forecastView({ fishery, state }) {
  const date = state.date >= fishery.today ? state.date : fishery.tomorrow;
  const ask = (boat) => attempt(get(pathOf(fishery, "grounds"), { date, ...boat }));
  const forBoat = await ask(boatOf(state));
  const advice = forBoat.refused ? await ask({}) : forBoat;
  const isOutdated = async () => edition(await ask({})) !== edition(advice);
  if (advice.refused) return { panel: noForecast(fishery, advice.refused), isOutdated };
  const sheet = await loadSheet(fishery, state, advice);
  const [scene] = scenesOf(fishery, state, [sheet]);
  const name = (day) =>
    ["Today", "Tomorrow"][daysBetween(fishery.today, day)] ?? `In ${daysBetween(fishery.today, day)} days`;
  const days = {
    first: [fishery.today, advice.issue_date].sort()[1],
    last: addDays(advice.issue_date, LAST_LEAD),
    chosen: date,
    name,
    onDay: (day) => go({ date: day }, { replace: true }),
  };
  const panel = [
    h("p", { class: "kicker" }, `${sentence(advice.species)} · ${name(date)}`),
    h("h2", {}, dateWords(date, { weekday: "long", day: "numeric", month: "long" })),
    quiet(`Issued ${fullDate(advice.issue_date)}`),
    state.date < fishery.today &&
      notice("The day in this link has passed, so this is tomorrow. Past days are in the archive."),
    advice.age_days > 0 &&
      notice(`This forecast is ${count(advice.age_days, "day")} old. No newer one covers this day.`),
    flagNotes(advice.flags),
    cellOutlook(sheet),
    boatForm(fishery, state),
    forBoat.refused && notice(`Not ranked for your boat. ${forBoat.refused}`),
    groundList(advice, state),
    inputAges(fishery, sheet.run),
    files(fishery, { date }),
    smallPrint(advice),
  ];
  const start = forBoat.refused ? null : startOf(fishery, state);
  const layers = layerMenu(fishery, state, [sheet]);
  return { panel, isOutdated, stage: { scenes: [{ ...scene, start }], days, layers } };
}

function noForecast(fishery, reason) {
  const link = (view, text) => h("a", { class: "button", href: addressOf({ view, fishery: fishery.name }) }, text);
  return [
    h("p", { class: "kicker" }, sentence(fishery.species)),
    h("h2", {}, "No forecast for that day"),
    quiet(reason.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part))),
    fishery.newest_run && h("div", { class: "chips" }, link("archive", "Open the archive")),
  ];
}
