// One map. Its longitudes run on past 180°, as the region's grid does.
import { fill, h } from "./dom.js";
import { bitmapsOf, canvasLayer, paintCells, paintGraticule } from "./painting.js";
import { figure, fullDate, percent, wrapLongitude } from "./words.js";

const MARKED_GROUNDS = 10;
const PIN_PIXELS = 17;

/** The row and column of a position. */
export function cellAt(grid, lat, lon) {
  const [row, column] = [lat - grid.south, unwrap(grid, lon) - grid.west].map((span) =>
    Math.floor(span / grid.resolution),
  );
  return row >= 0 && row < grid.rows && column >= 0 && column < grid.columns ? [row, column] : null;
}

function unwrap(grid, lon) {
  const middle = grid.west + (grid.columns * grid.resolution) / 2;
  return middle + wrapLongitude(lon - middle);
}

const corner = (grid, row, column) => [grid.south + row * grid.resolution, grid.west + column * grid.resolution];

const looksOf = (ground, chosen) => [ground.kind, ground === chosen && "chosen"].filter(Boolean).join(" ");

/** A ring as lines, less its edges along 180°, which are no real boundary. */
function withoutSeam(ring) {
  const onSeam = (point) => point && Math.abs(wrapLongitude(point[1])) > 180 - 1e-6;
  const lines = [[]];
  ring.forEach((point, place) =>
    onSeam(point) && onSeam(ring[place - 1]) ? lines.push([point]) : lines.at(-1).push(point),
  );
  return lines;
}

export class Chart {
  constructor(element) {
    const [frame, caption] = [h("div", { class: "frame" }), h("p", { class: "caption" })];
    fill(element, frame, caption, h("span", { class: "crosshair" }));
    frame.setAttribute(
      "aria-label",
      "Map. Arrow keys move it, plus and minus zoom, Enter shows the cell in the middle.",
    );
    const how = { zoomAnimation: false, zoomSnap: 0, maxZoom: 12, attributionControl: false, zoomControl: false };
    const map = L.map(frame, how).setView([0, 0], 1);
    Object.assign(this, { element, map, caption, drawn: L.layerGroup().addTo(map), ranks: L.layerGroup().addTo(map) });
    L.control.zoom({ position: "topright" }).addTo(map);
    map.createPane("land").style.zIndex = 260;
    this.repaint = canvasLayer(map, 250, (context) => this.bitmaps && paintCells(context, map, this.bitmaps));
    canvasLayer(map, 270, (context) => paintGraticule(context, map));
    map.on("zoomend", () => this.scene && this.numberGrounds());
    map.on("click", ({ latlng }) => this.pick(latlng));
    frame.addEventListener(
      "keydown",
      ({ key, target }) => key === "Enter" && target === frame && this.pick(map.getCenter()),
    );
    // Leaflet focuses the map from script on a click, which :focus-visible takes for the keyboard.
    frame.addEventListener("keyup", () => (frame.dataset.input = "keys"));
    frame.addEventListener("pointerdown", () => delete frame.dataset.input);
    new ResizeObserver(() => this.resize()).observe(frame);
  }

  /** Each follows the other. */
  linkTo(other) {
    let following = false;
    for (const [leader, follower] of [
      [this, other],
      [other, this],
    ]) {
      leader.map.on("move", () => {
        if (following || leader.element.hidden || follower.element.hidden) return;
        following = true;
        follower.map.setView(leader.map.getCenter(), leader.map.getZoom(), { animate: false });
        following = false;
      });
    }
  }

  pick({ lat, lng }) {
    if (this.scene && cellAt(this.scene.grid, lat, lng))
      this.scene.onCell(`${lat.toFixed(4)},${+wrapLongitude(lng).toFixed(4)}`);
  }

  /** The whole region is shown afresh only when it or the map's width changes. */
  resize() {
    this.map.invalidateSize({ animate: false });
    const { grid, start } = this.scene ?? {};
    const fitted = JSON.stringify([grid, this.map.getSize().x]);
    if (grid && this.map.getSize().x && fitted !== this.fitted) {
      const region = L.latLngBounds(corner(grid, 0, 0), corner(grid, grid.rows, grid.columns));
      if (start) region.extend(this.place(start));
      this.map.fitBounds(region, { animate: false, padding: [10, 10] });
      this.fitted = fitted;
    }
  }

  place({ lat, lon }) {
    return [lat, unwrap(this.scene.grid, lon)];
  }

  add(layer, tip) {
    // Leaflet would read a string as HTML.
    return (tip ? layer.bindTooltip(h("span", {}, tip), { sticky: true }) : layer).addTo(this.drawn);
  }

  /** Each part moves as a whole, so that one that ends at 180° stays in one piece. */
  outline({ type, coordinates }, style, tip) {
    const parts = (type === "Polygon" ? [coordinates] : coordinates).map((rings) => {
      const middle = rings[0].reduce((sum, [lon]) => sum + lon, 0) / rings[0].length;
      const turn = unwrap(this.scene.grid, middle) - middle;
      return rings.map((ring) => ring.map(([lon, lat]) => [lat, lon + turn]));
    });
    const how = { interactive: Boolean(tip), smoothFactor: 0.5, ...style };
    const isCut = [-180, 180].every((side) => coordinates.flat(3).includes(side));
    this.add(L.polygon(parts, { ...how, className: `${style.className}${isCut ? " inside" : ""}` }), tip);
    if (isCut)
      this.add(L.polyline(parts.flat().flatMap(withoutSeam), { ...how, className: `${style.className} rim` }), tip);
  }

  pin(spot, className, text, options = {}) {
    const icon = L.divIcon({ className: "pin", html: h("span", { class: className }, text), iconSize: [0, 0] });
    return L.marker(this.place(spot), { icon, keyboard: false, ...options });
  }

  show(scene) {
    const { grid, land, areas = [], grounds = [], catches = [], ports = {}, start, cell, chosen } = scene;
    Object.assign(this, { scene, bitmaps: bitmapsOf(scene) });
    fill(this.caption, scene.caption);
    this.drawn.clearLayers();
    this.resize();
    this.repaint();
    if (land) this.outline(land, { className: "land", pane: "land" });
    const edge = [corner(grid, 0, 0), corner(grid, grid.rows, grid.columns)];
    this.add(L.rectangle(edge, { className: "edge", interactive: false }));
    for (const { geometry, properties: rule } of areas)
      this.outline(geometry, { className: rule.action }, areaWords(rule));
    for (const ground of grounds) this.outline(ground.outline, { className: "casing" });
    for (const ground of grounds) this.outline(ground.outline, { className: `ground ${looksOf(ground, chosen)}` });
    this.numberGrounds();
    const heaviest = catches.reduce((most, haul) => Math.max(most, haul.catch), 1);
    for (const haul of catches) this.haul(haul, heaviest);
    for (const [name, [lat, lon]] of Object.entries(ports))
      this.add(this.pin({ lat, lon }, "port", name, { interactive: false }));
    if (start && !start.port) this.add(this.pin(start, "port", "Start", { interactive: false }));
    for (const className of cell ? ["cell casing", "cell"] : []) {
      this.add(
        L.rectangle([corner(grid, ...cell), corner(grid, cell[0] + 1, cell[1] + 1)], { className, interactive: false }),
      );
    }
    if (chosen) this.map.panInside(this.place(chosen), { padding: [40, 40], animate: false });
  }

  /** The chosen ground and the best few, less any whose number would hide a better one's, or the catches. */
  numberGrounds() {
    const { grounds = [], catches, chosen, onGround } = this.scene;
    const best = catches?.length ? [] : shortlist(grounds);
    const taken = [];
    this.ranks.clearLayers();
    for (const ground of chosen ? [chosen, ...best] : best) {
      const spot = this.map.project(this.place(ground));
      if (taken.some((other) => other.distanceTo(spot) < PIN_PIXELS)) continue;
      taken.push(spot);
      const title = `${ground.id}: ${percent(ground.probability)}${ground.kind ? `, ${ground.kind}` : ""}`;
      this.pin(ground, `rank ${looksOf(ground, chosen)}`, ground.rank, { title })
        .on("click", () => onGround(ground.id))
        .addTo(this.ranks);
    }
  }

  haul(haul, heaviest) {
    const radius = 3 + 7 * Math.sqrt(haul.catch / heaviest);
    const mark = L.circleMarker(this.place(haul), { radius, className: haul.catch ? "haul" : "haul empty" });
    this.add(mark, [haul.vessel, `${figure(haul.catch, 4)} kg`].filter(Boolean).join(": "));
  }
}

function areaWords({ action, name, last_day, reason }) {
  const what = `${action === "closed" ? "Closed" : "Licence area"}${last_day ? ` to ${fullDate(last_day)}` : ""}: ${name}`;
  return reason ? `${what} (${reason})` : what;
}

/** The grounds to show first. The scouting ones rank last, and would otherwise seldom be seen. */
export function shortlist(grounds) {
  const scouting = grounds.filter((ground) => ground.kind === "scouting").slice(0, MARKED_GROUNDS / 2);
  const proven = grounds.filter((ground) => ground.kind !== "scouting");
  return [...proven.slice(0, MARKED_GROUNDS - scouting.length), ...scouting];
}
