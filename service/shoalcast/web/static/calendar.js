// A month of runs.
import { go } from "./address.js";
import { get, pathOf } from "./api.js";
import { h } from "./dom.js";
import { addDays, count, dateWords, daysBetween, fullDate } from "./words.js";

const WEEKDAYS = ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"];

const monthAfter = (month, months) => addDays(`${month}-15`, 30 * months).slice(0, 7);

export async function calendar(fishery, month, { chosen, compared, onRun }) {
  const [first, before] = [`${month}-01`, `${monthAfter(month, 1)}-01`];
  const { runs } = await get(pathOf(fishery, "runs"), { before, limit: 31 });
  const turn = (id, label, sign, months) =>
    h(
      "button",
      { id, "aria-label": label, onclick: () => go({ month: monthAfter(month, months) }, { replace: true }) },
      sign,
    );
  const dayButton = (day) => {
    const run = runs.find(({ issue_date }) => issue_date === day);
    const about = run ? `${run.kind}, ${count(run.revisions.length, "revision")}` : "no run";
    const looks = { class: [run?.kind, day === compared && "compared"].filter(Boolean).join(" "), title: about };
    const told = { "aria-label": `${fullDate(day)}: ${about}`, "aria-pressed": String(day === chosen) };
    return h(
      "button",
      { id: `run-${day}`, disabled: !run, onclick: () => onRun(day), ...looks, ...told },
      Number(day.slice(8)),
    );
  };
  return h(
    "section",
    { class: "calendar", "aria-label": "Runs, by issue date" },
    h(
      "div",
      { class: "month" },
      turn("year-back", "Previous year", "«", -12),
      turn("month-back", "Previous month", "‹", -1),
      h("h3", {}, dateWords(first, { month: "long", year: "numeric" })),
      turn("month-on", "Next month", "›", 1),
      turn("year-on", "Next year", "»", 12),
    ),
    h(
      "div",
      { class: "weeks" },
      WEEKDAYS.map((name) => h("small", {}, name)),
      Array.from({ length: (new Date(first).getUTCDay() + 6) % 7 }, () => h("span")),
      Array.from({ length: daysBetween(first, before) }, (_, offset) => dayButton(addDays(first, offset))),
    ),
    h(
      "p",
      { class: "quiet" },
      h("i", { class: "swatch issued" }),
      "Issued on the day",
      h("i", { class: "swatch hindcast" }),
      "Made later",
    ),
  );
}
