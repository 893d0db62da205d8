// One cell's outlook.
import { go } from "./address.js";
import { cellAt } from "./chart.js";
import { h, notice, quiet } from "./dom.js";
import { catchLine, kindNote, reasonList } from "./grounds.js";
import { dateWords, figure, percent, position, shortDate, units } from "./words.js";

export function cellCard(title, ...children) {
  const close = h(
    "button",
    { id: "close-cell", class: "close", "aria-label": "Close", onclick: () => go({ at: null }) },
    "×",
  );
  return h("section", { class: "card", id: "cell", "aria-live": "polite" }, h("h3", {}, title), close, children);
}

export function cellOutlook({ point, lead, grid, ocean }) {
  if (!point) return null;
  if (point.refused) return cellCard("That place", quiet(point.refused));
  const [day, title] = [point.days[lead], position(point.lat, point.lon)];
  if (day.state === "land") return cellCard(title, quiet("Land."));
  const [row, column] = cellAt(grid, point.lat, point.lon) ?? [];
  const value = ocean?.values?.[row]?.[column];
  return cellCard(
    title,
    day.state === "closed" ? notice(`Closed on ${shortDate(day.valid_date)}.`, "stop") : openDay(day, point.expected_per),
    value != null && quiet(`${figure(value)} ${units(ocean.variable)} ${ocean.variable.label}`),
    h(
      "ol",
      { class: "bars" },
      point.days.map((one) => bar(one, one === day)),
    ),
    quiet(
      "Bars are each day’s chance in percent.",
      point.days.some(({ usual }) => usual !== null) && " Lines mark the usual chance.",
    ),
  );
}

function openDay(day, per) {
  return [
    h(
      "p",
      { class: "headline" },
      h("b", {}, percent(day.probability)),
      day.usual !== null && ` usually ${percent(day.usual)} ·`,
      ` ${day.confidence} confidence`,
    ),
    catchLine(day, per),
    day.unfamiliar && notice("This water is unlike that in the logbook, so the figure is a guess."),
    reasonList(day.reasons),
    kindNote(day),
  ];
}

function bar({ valid_date, state, probability, usual }, isChosen) {
  const isOpen = state === "open";
  const marks = isOpen && [
    h("i", { style: { height: percent(probability) } }),
    usual !== null && h("u", { style: { bottom: percent(usual) } }),
  ];
  return h(
    "li",
    { class: isChosen && "on", "aria-label": `${shortDate(valid_date)}: ${isOpen ? percent(probability) : "closed"}` },
    h("b", {}, isOpen ? Math.round(probability * 100) : "×"),
    h("span", {}, marks),
    dateWords(valid_date, { day: "numeric" }),
  );
}
