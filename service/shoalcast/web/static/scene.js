// One run's advice for one day, gathered for a map.
import { go } from "./address.js";
import { attempt, get, pathOf } from "./api.js";
import { cellAt } from "./chart.js";
import { h } from "./dom.js";
import { LAYER_SCALES, oceanScale } from "./scales.js";
import { fullDate, sentence } from "./words.js";

export const LAST_LEAD = 9;

export const pinned = (advice) => ({ issued: advice.issue_date, revision: advice.revision, lead: advice.lead });

const offered = (sheets) => sheets.flatMap(({ legends }) => legends).filter(({ label }) => label);

export const layerMenu = (fishery, state, sheets) => ({
  choices: [...new Map([...offered(sheets), ...fishery.variables].map(({ name, label }) => [name, sentence(label)]))],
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
  const band = offered(sheets).some(({ name }) => name === state.layer) ? state.layer : "probability";
  const oceans = sheets.map((sheet) => sheet.ocean).filter((ocean) => ocean?.values);
  const showsOcean = oceans.length === sheets.length;
  const scale = showsOcean
    ? oceanScale(
        oceans[0].variable,
        oceans.map((ocean) => ocean.values),
      )
    : bandScale(band, sheets);
  return sheets.map(({ advice, grid, layers, closed, land, areas, ocean, point }) => ({
    ...{ grid, scale, closed, land, areas, ports: fishery.ports, grounds: advice.grounds, sea: layers.probability },
    values: showsOcean ? ocean.values : (layers[band] ?? layers.probability.map((row) => row.map(() => null))),
    unfamiliar: showsOcean ? null : layers.unfamiliar,
    cell: point?.days && cellAt(grid, point.lat, point.lon),
    chosen: advice.grounds.find(({ id }) => id === state.ground),
    caption: [
      advice.flags.simulated && h("b", { class: "badge" }, "Simulated"),
      advice.grounds.some(({ lead }) => lead !== advice.lead) &&
        h("span", {}, "Grounds are for the day you would arrive"),
      showsOcean && h("span", {}, basisWords(ocean)),
      !showsOcean && !layers[band] && h("span", {}, "This run does not have that layer"),
      ocean?.refused && h("span", {}, ocean.refused),
    ],
    onCell: (at) => go({ at, ground: null }, { replace: true }),
    onGround: (ground) => go({ ground, at: null }, { replace: true }),
  }));
}

function bandScale(band, sheets) {
  const legends = offered(sheets).filter(({ name }) => name === band);
  const title = [...new Set(legends.map((legend) => legend.title))].join(", or: ");
  return LAYER_SCALES[legends[0].scale](
    title,
    sheets.map(({ layers }) => layers[band] ?? []),
  );
}

function basisWords({ basis, field_date }) {
  if (basis === "missing") return "No field for this day";
  return field_date ? `Ocean ${basis} for ${fullDate(field_date)}` : `${sentence(basis)} field`;
}
