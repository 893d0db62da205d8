// Where a species occurs: static maps, never shown as forecasts.
import { go } from "./address.js";
import { get } from "./api.js";
import { cellCard } from "./cell.js";
import { cellAt } from "./chart.js";
import { h, notice, options, quiet, table } from "./dom.js";
import { habitatScale } from "./scales.js";
import { fullDate, percent, position, sentence } from "./words.js";

export async function habitatView({ habitats, state }) {
  const { name } = habitats.find((habitat) => habitat.name === state.habitat) ?? habitats[0];
  const map = await get(`habitats/${encodeURIComponent(name)}`);
  const [lat, lon] = state.at?.split(",").map(Number) ?? [];
  const cell = cellAt(map.grid, lat, lon);
  const names = habitats.map((habitat) => [habitat.name, sentence(habitat.species)]);
  const menu = h(
    "select",
    { id: "habitat", onchange: ({ target }) => go({ habitat: target.value }) },
    options(names, name),
  );
  const panel = [
    h("p", { class: "kicker" }, "Habitat"),
    h("h2", {}, sentence(map.species)),
    notice("A static map. It holds for no particular day, is not a forecast, and shows no legal limits."),
    map.simulated && notice("SIMULATED data."),
    names.length > 1 && h("div", { class: "fields" }, h("label", { class: "wide" }, "Species", menu)),
    cell && cellCard(position(lat, lon), cellWords(map, cell)),
    table(
      ["Measure", "Value"],
      [
        ["Share of the basin at 80% or more", percent(map.share_high)],
        ["Error (RMSE), random folds", map.rmse_random?.toFixed(3)],
        ["Error (RMSE), spatial blocks", map.rmse_blocks?.toFixed(3)],
      ],
    ),
    h(
      "footer",
      {},
      quiet(sentence(map.meaning)),
      quiet(`Version ${map.version}, made ${fullDate(map.created_at)}. ${map.credits.join(" ")}`),
    ),
  ];
  const scene = {
    ...{ grid: map.grid, values: map.probability, unfamiliar: map.unfamiliar, land: map.land, cell },
    scale: habitatScale("Probability of occurrence"),
    caption: [map.simulated && h("b", { class: "badge" }, "Simulated"), h("span", {}, "Static: not a forecast")],
    onCell: (at) => go({ at }, { replace: true }),
  };
  return { panel, stage: { scenes: [scene] } };
}

function cellWords({ probability, unfamiliar }, [row, column]) {
  if (probability[row][column] === null) return quiet("Land, or outside the basin.");
  return [
    h("p", { class: "headline" }, h("b", {}, percent(probability[row][column])), " probability of occurrence"),
    unfamiliar[row][column] > 0 && notice("This water is unlike any that the model learned from."),
  ];
}
