// What is painted on the map's canvases: the cells under the land, and the graticule over it.
import { wrapLongitude } from "./words.js";

const CLOSED = [214, 210, 216, 255];
const SOLID = [0, 0, 0, 255];
const GRATICULE_STEPS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60];
const GRATICULE_PIXELS = 90;

/** A canvas that stays over the viewport, and is painted again whenever the map moves. */
export function canvasLayer(map, zIndex, paint) {
  const pane = map.createPane(`canvas-${zIndex}`);
  Object.assign(pane.style, { zIndex, pointerEvents: "none" });
  const canvas = pane.appendChild(document.createElement("canvas"));
  const repaint = () => {
    const size = map.getSize();
    if (!size.x || !size.y) return;
    Object.assign(canvas, { width: size.x * devicePixelRatio, height: size.y * devicePixelRatio });
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    L.DomUtil.setPosition(canvas, map.containerPointToLayerPoint([0, 0]));
    paint(canvas.getContext("2d"));
  };
  map.on("move zoom resize", repaint);
  return repaint;
}

/** A pixel for each cell. */
function bitmap(grid, shadeAt) {
  const image = new ImageData(grid.columns, grid.rows);
  for (let row = 0; row < grid.rows; row++) {
    for (let column = 0; column < grid.columns; column++) {
      const shade = shadeAt(row, column);
      if (shade) image.data.set(shade, 4 * (row * grid.columns + column));
    }
  }
  const canvas = new OffscreenCanvas(grid.columns, grid.rows);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function bitmapsOf({ grid, values, scale, closed, unfamiliar, sea }) {
  const own = (row, column) => {
    if (closed?.[row]?.[column]) return CLOSED;
    return values[row]?.[column] == null ? null : scale.shade(values[row][column]);
  };
  // The coast cuts the corners of land cells, so those take a neighbour's colour and leave no gap.
  const beside = (row, column) =>
    own(row, column - 1) ?? own(row, column + 1) ?? own(row - 1, column) ?? own(row + 1, column);
  const isLand = (row, column) => sea && sea[row][column] === null && !closed[row][column];
  const missing = (row, column) => sea && sea[row][column] !== null && values[row][column] === null;
  return {
    grid,
    colours: bitmap(grid, (row, column) => own(row, column) ?? (isLand(row, column) && beside(row, column))),
    unknown: bitmap(grid, (row, column) => (unfamiliar?.[row][column] || missing(row, column)) && SOLID),
  };
}

/** Row by row, because the projection stretches each by its own amount. */
function stretch(context, map, grid, image) {
  const pixel = (row, column) =>
    map
      .project([grid.south + row * grid.resolution, grid.west + column * grid.resolution])
      .subtract(map.getPixelBounds().min)
      .multiplyBy(devicePixelRatio)
      .round();
  context.imageSmoothingEnabled = false;
  for (let row = 0; row < grid.rows; row++) {
    const [from, to] = [pixel(row + 1, 0), pixel(row, grid.columns)];
    context.drawImage(image, 0, row, grid.columns, 1, from.x, from.y, to.x - from.x, to.y - from.y);
  }
}

function hatching(context) {
  const side = Math.round(8 * devicePixelRatio);
  const tile = new OffscreenCanvas(side, side);
  const pen = tile.getContext("2d");
  pen.fillStyle = "rgba(255, 255, 255, 0.45)";
  pen.fillRect(0, 0, side, side);
  Object.assign(pen, { strokeStyle: "rgba(40, 60, 75, 0.4)", lineWidth: 0.8 * devicePixelRatio });
  pen.stroke(
    new Path2D([0, side, 2 * side].map((start) => `M${start + side} ${-side}l${-3 * side} ${3 * side}`).join("")),
  );
  return context.createPattern(tile, "repeat");
}

export function paintCells(context, map, { grid, colours, unknown }) {
  stretch(context, map, grid, unknown);
  Object.assign(context, { globalCompositeOperation: "source-in", fillStyle: hatching(context) });
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.globalCompositeOperation = "destination-over";
  stretch(context, map, grid, colours);
}

export function paintGraticule(context, map) {
  const [bounds, size] = [map.getBounds(), map.getSize()];
  const perDegree = size.x / (bounds.getEast() - bounds.getWest());
  const step = GRATICULE_STEPS.find((degrees) => degrees * perDegree >= GRATICULE_PIXELS) ?? 90;
  const lines = (from, to) =>
    Array.from(
      { length: Math.floor(to / step) - Math.floor(from / step) },
      (_, n) => (Math.floor(from / step) + n + 1) * step,
    );
  const label = (angle, sides, x, y) => {
    const text = `${+Math.abs(angle).toFixed(2)}°${angle % 180 ? sides[+(angle < 0)] : ""}`;
    context.fillStyle = "#3d5261";
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
    context.fillStyle = "rgba(30, 60, 80, 0.1)";
  };
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { font: "11px system-ui, sans-serif", strokeStyle: "rgba(255, 255, 255, 0.75)" });
  Object.assign(context, { lineWidth: 3, lineJoin: "round", fillStyle: "rgba(30, 60, 80, 0.1)" });
  for (const lon of lines(bounds.getWest(), bounds.getEast())) {
    const { x } = map.latLngToContainerPoint([0, lon]);
    context.fillRect(x, 0, 1, size.y);
    label(wrapLongitude(lon), "EW", x + 4, size.y - 6);
  }
  for (const lat of lines(bounds.getSouth(), bounds.getNorth())) {
    const { y } = map.latLngToContainerPoint([lat, 0]);
    context.fillRect(0, y, size.x, 1);
    if (y > 60 && y < size.y - 20) label(lat, "NS", 5, y - 4);
  }
}
