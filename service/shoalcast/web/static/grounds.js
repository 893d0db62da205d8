// The ranked list, and the boat that it can be ranked for.
import { go } from "./address.js";
import { shortlist } from "./chart.js";
import { fold, h, notice, options, quiet } from "./dom.js";
import { catchWords, count, figure, percent, position, sentence, shortDate } from "./words.js";

const KINDS = {
  proven: "Proven: catches here lately, or in this season of earlier years, bear it out.",
  scouting: "Scouting: only the model speaks for this water.",
};
const BOAT = ["port", "lat", "lon", "speed", "range"];

export const boatOf = (state) => Object.fromEntries(BOAT.map((key) => [key, state[key]]));

export function groundList(advice, state) {
  const { grounds } = advice;
  if (!grounds.length) return notice(advice.message, "plain");
  const list = (part) =>
    h(
      "ol",
      { class: "grounds" },
      part.map((ground) => entry(ground, ground.id === state.ground)),
    );
  const first = shortlist(grounds);
  const rest = grounds.filter((ground) => !first.includes(ground));
  return [list(first), rest.length > 0 && fold("rest", `${count(rest.length, "more ground")}`, list(rest))];
}

function entry(ground, isChosen) {
  const { id, change, reasons } = ground;
  const choose = () => go({ ground: isChosen ? null : id, at: null }, { replace: true });
  const changed = change.status !== "first";
  return h(
    "li",
    { class: isChosen && "chosen" },
    h(
      "button",
      { id: `ground-${id}`, "aria-expanded": String(isChosen), onclick: choose },
      h("span", { class: `rank ${ground.kind ?? ""}` }, ground.rank),
      h(
        "span",
        { class: "where" },
        h("b", {}, position(ground.lat, ground.lon)),
        catchLine(ground, ground.expected_per),
        h(
          "small",
          {},
          ground.kind === "scouting" && [h("span", { class: "tag" }, "Scouting"), " "],
          h("span", {}, `${sentence(ground.confidence)} confidence`),
          changed && [" · ", h("span", {}, change.text)],
        ),
        ground.distance_nm !== null && h("small", { class: "passage" }, passage(ground)),
      ),
      h(
        "span",
        { class: "chance" },
        h("b", {}, percent(ground.probability)),
        ground.usual !== null && h("small", {}, `usually ${percent(ground.usual)}`),
      ),
    ),
    isChosen &&
      h(
        "div",
        { class: "more" },
        reasonList(reasons),
        kindNote(ground),
        quiet(`${id} · ${figure(ground.area_km2)} km² · ${percent(ground.mean_probability)} over the whole ground`),
      ),
  );
}

export function catchLine(offer, per) {
  const parts = catchWords(offer, per).map((part) => [h("span", {}, part), " "]);
  return parts.length > 0 && h("small", { class: "catch" }, parts);
}

export const kindNote = ({ kind }) => kind && quiet(KINDS[kind]);

export const reasonList = (reasons) =>
  reasons.length
    ? h(
        "ul",
        { class: "reasons" },
        reasons.map((reason) => h("li", {}, sentence(reason))),
      )
    : quiet("No one reason stands out.");

function passage({ distance_nm, bearing, hours, valid_date }) {
  const course = `${Math.round(distance_nm)} nm at ${String(bearing).padStart(3, "0")}°`;
  return hours === null ? course : `${course} · ${Math.round(hours)} h, for ${shortDate(valid_date)}`;
}

export function boatForm(fishery, state) {
  const ports = Object.keys(fishery.ports);
  const number = (name, label, min, max, more) =>
    h(
      "label",
      more,
      label,
      h("input", { id: `boat-${name}`, name, type: "number", step: "any", min, max, value: state[name] }),
    );
  const submit = (event) => {
    event.preventDefault();
    const given = Object.fromEntries(new FormData(event.target));
    go({ ...boatOf(given), ...(given.port && { lat: null, lon: null }), ground: null });
  };
  const starts = [...ports.map((name) => [name, name]), ["", "A position"]];
  const isSet = BOAT.some((key) => state[key]);
  return fold(
    "boat",
    isSet ? `From ${state.port ?? "your position"}` : "Rank for my boat",
    h(
      "form",
      { class: "fields", onsubmit: submit },
      h(
        "label",
        { class: "wide", hidden: !ports.length },
        "Start",
        h("select", { id: "boat-port", name: "port" }, options(starts, state.lat ? "" : state.port)),
      ),
      number("lat", "Latitude, °N", -90, 90, { class: "by-position" }),
      number("lon", "Longitude, °E", -180, 360, { class: "by-position" }),
      number("speed", "Speed, knots", 0.1, 100, {}),
      number("range", "Range one way, nm", 1, null, {}),
      h("button", { id: "boat-rank", class: "primary" }, "Rank"),
      isSet && h("button", { type: "button", onclick: () => go(boatOf({})) }, "Clear"),
    ),
    quiet("With a speed, each ground is ranked for the day you would arrive. Distances do not go round land."),
  );
}

export function startOf(fishery, { port, lat, lon }) {
  if (port) [lat, lon] = fishery.ports[port];
  return lat == null ? null : { port, lat: Number(lat), lon: Number(lon) };
}
