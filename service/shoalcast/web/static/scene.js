// One run's advice for one day, gathered for a map.
import { go } from "./address.js";
import { attempt, get, pathOf } from "./api.js";
import { cellAt } from "./chart.js";
import { h } from "./dom.js";
import { oceanScale, shareScale } from "./scales.js";
import { figure, fullDate, sentence } from "./words.js";

export const LAST_LEAD = 9;
const BANDS = { probability: "Chance of a high catch", usual: "Usual chance", uncertainty: "Uncertainty" };

export const pinned = (advice) => ({ issued: advice.issue_date, revision: advice.revision, lead: advice.lead });

export const layerMenu = (fishery, state) => ({
  choices: [...Object.entries(BANDS), ...fishery.variables.map(({ name, label }) => [name, sentence(label)])],
  chosen: state.layer,
});

const isOcean = (fishery, layer) => fishery.variables.some(({ name }) => name === layer);

/** All from the revision that gave the grounds, so that the parts of a map cannot disagree. */
export async function loadSheet(fishery, state, advice) {
  const ask = (path, query) => get(pathOf(fishery, path), { ...pinned(advice), ...query });
  const [lat, lon] = state.at?.split(",") ?? [];
  const [layers, land, areas, run, ocean, point] = await Promise.all([
    ask("layers"),
    ask("coast", { lead: 0 }),
    ask("areas"),
    ask(`runs/${advice.issue_date}`, { issued: null, lead: null }),
    isOcean(fishery, state.layer) && attempt(ask(`layers/${encodeURIComponent(state.layer)}`)),
    state.at && attempt(ask("point", { lat, lon, lead: 0, reasons: true })),
  ]);
  return { advice, ...layers, land, areas: areas.features, run, ocean, point };
}

export function scenesOf(fishery, state, sheets) {
  const band = Object.hasOwn(BANDS, state.layer) ? state.layer : "probability";
  const oceans = sheets.map((sheet) => sheet.ocean).filter((ocean) => ocean?.values);
  const showsOcean = oceans.length === sheets.length;
  const scale = showsOcean
    ? oceanScale(
        oceans[0].variable,
        oceans.map((ocean) => ocean.values),
      )
    : shareScale(bandTitle(band, sheets));
  return sheets.map(({ advice, grid, layers, closed, land, areas, ocean, point }) => ({
    ...{ grid, scale, closed, land, areas, ports: fishery.ports, grounds: advice.grounds, sea: layers.probability },
    values: showsOcean ? ocean.values : layers[band],
    unfamiliar: showsOcean ? null : layers.unfamiliar,
    cell: point?.days && cellAt(grid, point.lat, point.lon),
    chosen: advice.grounds.find(({ id }) => id === state.ground),
    caption: [
      advice.flags.simulated && h("b", { class: "badge" }, "Simulated"),
      advice.grounds.some(({ lead }) => lead !== advice.lead) &&
        h("span", {}, "Grounds are for the day you would arrive"),
      showsOcean && h("span", {}, basisWords(ocean)),
      ocean?.refused && h("span", {}, ocean.refused),
    ],
    onCell: (at) => go({ at, ground: null }, { replace: true }),
    onGround: (ground) => go({ ground, at: null }, { replace: true }),
  }));
}

function bandTitle(band, sheets) {
  const amounts = new Set(sheets.map(({ threshold, threshold_unit }) => `${figure(threshold)} ${threshold_unit}`));
  if (band === "uncertainty") return "How little past catches say of the place";
  return `${band === "usual" ? "Usual chance" : "Chance"} of at least ${[...amounts].join(", or ")}`;
}

function basisWords({ basis, field_date }) {
  if (basis === "missing") return "No field for this day";
  return field_date ? `Ocean ${basis} for ${fullDate(field_date)}` : `${sentence(basis)} field`;
}
