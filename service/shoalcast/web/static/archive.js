// What was said on a past day: one run, or two side by side, and for managers what was then caught.
import { go } from "./address.js";
import { attempt, get, pathOf } from "./api.js";
import { calendar } from "./calendar.js";
import { cellOutlook } from "./cell.js";
import { h, notice, options, quiet } from "./dom.js";
import { groundList } from "./grounds.js";
import { files, flagNotes, inputAges, smallPrint } from "./run.js";
import { LAST_LEAD, layerMenu, loadSheet, pinned, scenesOf } from "./scene.js";
import { addDays, count, daysBetween, fullDate, moment, sentence, shortDate } from "./words.js";

const MOST_CATCHES = 5000;

export async function archiveView({ fishery, state, me }) {
  const ask = (query) => attempt(get(pathOf(fishery, "grounds"), query));
  const advice = await ask({ issued: state.issued, revision: state.revision, lead: state.lead ?? 1 });
  if (advice.refused) return { panel: [h("h2", {}, "No such run"), quiet(advice.refused)] };
  const other =
    state.versus &&
    (await ask({ issued: state.versus, revision: state.versus_revision, lead: sameDayLead(advice, state.versus) }));
  const month = /^(19|2[01])\d\d-(0[1-9]|1[0-2])$/.test(state.month) ? state.month : advice.issue_date.slice(0, 7);
  const onRun = (issued) => go({ issued, revision: null, ground: null });
  const [runs, ...sheets] = await Promise.all([
    calendar(fishery, month, { chosen: advice.issue_date, compared: state.versus, onRun }),
    ...[advice, other].filter((one) => one?.grounds).map((one) => loadDay(fishery, state, one, me)),
  ]);
  const panel = [
    h("p", { class: "kicker" }, `${sentence(advice.species)} · Archive`),
    h("h2", {}, `Issued ${fullDate(advice.issue_date)}`),
    quiet(`For ${shortDate(advice.valid_date)}. A record of what was said, not current advice.`),
    flagNotes(advice.flags),
    cellOutlook(sheets[0]),
    runs,
    choices(state, sheets, me),
    other?.refused && notice(other.refused),
    sheets[1] && flagNotes(Object.fromEntries(otherFlags(advice, other))),
    sheets[0].caught && quiet(caughtWords(sheets[0])),
    groundList(advice, state),
    inputAges(fishery, sheets[0].run),
    files(fishery, pinned(advice)),
    smallPrint(advice),
  ];
  const scenes = scenesOf(fishery, state, sheets).map((scene, place) => ({
    ...scene,
    catches: sheets[place].caught?.catches,
    caption: [scene.caption, h("span", {}, captionOf(sheets[place]))],
  }));
  return { panel, stage: { scenes, days: daysOf(advice), layers: layerMenu(fishery, state, sheets) } };
}

/** Two runs are compared on the same fishing day if both reach it, and otherwise at the same lead. */
function sameDayLead(advice, issued) {
  const lead = daysBetween(issued, advice.valid_date);
  return lead >= 0 && lead <= LAST_LEAD ? lead : advice.lead;
}

async function loadDay(fishery, state, advice, me) {
  const day = { from: advice.valid_date, to: advice.valid_date, limit: MOST_CATCHES };
  const wanted = me.role === "manager" && state.catches;
  const [sheet, caught] = await Promise.all([
    loadSheet(fishery, state, advice),
    wanted && get(pathOf(fishery, "catches"), day),
  ]);
  return { ...sheet, caught };
}

function daysOf({ issue_date, valid_date }) {
  return {
    first: issue_date,
    last: addDays(issue_date, LAST_LEAD),
    chosen: valid_date,
    name: (day) => `Lead ${daysBetween(issue_date, day)}`,
    onDay: (day) => go({ issued: issue_date, lead: daysBetween(issue_date, day) }, { replace: true }),
  };
}

const otherFlags = (advice, other) =>
  Object.entries(other.flags)
    .filter(([code]) => !advice.flags[code])
    .map(([code, text]) => [code, `The other run: ${text}`]);

function captionOf({ issue_date, valid_date, revision, kind, run }) {
  const replaced = run.revisions.some((later) => later.kind === kind && later.revision > revision);
  const which = run.revisions.length > 1 ? `, revision ${revision}${replaced ? " (replaced)" : ""}` : "";
  return `For ${shortDate(valid_date)} · ${kind} ${fullDate(issue_date)}${which}`;
}

function caughtWords({ caught: { total, catches }, valid_date }) {
  const drawn = catches.length < total ? ` The first ${count(catches.length, "record")} are drawn.` : "";
  return `${count(total, "catch record")} from ${shortDate(valid_date)}.${drawn}`;
}

function choices(state, [sheet, other], me) {
  const set = (changes) => go({ issued: sheet.issue_date, ...changes });
  const revisions = (key, label, { run, revision }) => {
    const listed = run.revisions.map((one) => [
      one.revision,
      `${one.revision}: ${one.reason}, ${moment(one.published_at)}`,
    ]);
    const menu = h(
      "select",
      { id: key, onchange: ({ target }) => set({ [key]: target.value }) },
      options(listed, revision),
    );
    return listed.length > 1 && h("label", { class: "wide" }, label, menu);
  };
  const toggle = (key, label, value) => {
    const change = ({ target }) => set({ [key]: target.checked ? value : null });
    return h(
      "label",
      { class: "wide check" },
      h("input", { id: key, type: "checkbox", checked: Boolean(state[key]), onchange: change }),
      label,
    );
  };
  const pickOther = ({ target }) => target.value >= "1900" && set({ versus: target.value, versus_revision: null });
  return h(
    "div",
    { class: "fields" },
    revisions("revision", "Revision", sheet),
    me.role === "manager" && toggle("catches", "Show what was caught that day", 1),
    toggle("versus", "Compare with another run", addDays(sheet.issue_date, -1)),
    state.versus &&
      h(
        "label",
        { class: "wide" },
        "The other run’s issue date",
        h("input", { id: "other-run", type: "date", value: state.versus, onchange: pickOther }),
      ),
    other && revisions("versus_revision", "Its revision", other),
  );
}
