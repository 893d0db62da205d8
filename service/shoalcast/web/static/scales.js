// Colour scales. Each runs evenly from light to dark, or out from a light middle, so none depends on telling hues apart.
import { figure, kilograms, percent, sentence, units } from "./words.js";

const SEA = ["#f4f9f9", "#cfe8e6", "#97cfd3", "#56a9c4", "#2c7bb0", "#1f4e8c", "#15265a"];
const WARM = ["#fdf6d8", "#f8d89a", "#efa877", "#d6767a", "#a64f84", "#663a7d", "#2c2350"];
const GREEN = ["#f8fbe0", "#d6ebb0", "#9dd195", "#5bb088", "#2b8a7c", "#17616b", "#123a4d"];
const SIGNED = ["#1f4e8c", "#5b9bc8", "#bcd9e8", "#f7f7f4", "#ecd2a8", "#c18f4d", "#7a4a12"];
const STEPS = 64;

function scale(title, ramp, shareOf, ticks) {
  const stops = ramp.map((hex) => hex.match(/\w\w/g).map((pair) => parseInt(pair, 16)));
  const shades = Array.from({ length: STEPS + 1 }, (_, step) => {
    const place = (step / STEPS) * (stops.length - 1);
    const [low, high] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
    return [...low.map((channel, index) => channel + (high[index] - channel) * (place % 1)), 255];
  });
  const shade = (value) => shades[Math.round(Math.min(1, Math.max(0, shareOf(value) || 0)) * STEPS)];
  return { title, ramp, ticks, shade };
}

const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

export const shareScale = (title, ramp = SEA) => scale(title, ramp, (share) => share, QUARTERS.map(percent));

export const habitatScale = (title) => shareScale(title, GREEN);

/** By the square root, since most of the sea holds a small part of what the best water does. */
function amountScale(title, layers) {
  const most = layers.flat(2).reduce((largest, value) => Math.max(largest, value), 0) || 1;
  const step = 10 ** Math.floor(Math.log10(most)) / 2.5;
  const top = Math.ceil(most / step) * step;
  const ticks = QUARTERS.map((share) => kilograms(top * share ** 2));
  return scale(title, WARM, (value) => Math.sqrt(value / top), ticks);
}

const TWO_TONES = [SEA[0], SEA[4]].flatMap((tone) => Array(32).fill(tone));

/** By the name of the scale that a forecast's layer declares. */
export const LAYER_SCALES = {
  share: (title) => shareScale(title),
  amount: amountScale,
  yes_no: (title) => scale(title, TWO_TONES, Number, ["No", "Yes"]),
};

/** Fitted to all the layers that it will colour, so that two maps can be compared. */
export function oceanScale(variable, layers) {
  const logged = variable.name === "chl";
  const [forth, back] = logged ? [(value) => Math.log(Math.max(value, 1e-3)), Math.exp] : [Number, Number];
  const sorted = Float64Array.from(
    layers.flat(2).filter((value) => value !== null),
    forth,
  ).sort();
  let [low, high] = [0.01, 0.99].map((share) => sorted[Math.floor(share * sorted.length)]);
  let ramp = { chl: GREEN, depth: SEA }[variable.name] ?? WARM;
  if (["u", "v", "sla"].includes(variable.name))
    [low, high, ramp] = [Math.min(low, -high), Math.max(high, -low), SIGNED];
  const ticks = sorted.length ? QUARTERS.map((share) => figure(back(low + share * (high - low)))) : [];
  const title = [sentence(variable.label), units(variable)].filter(Boolean).join(", ");
  return scale(title, ramp, (value) => (forth(value) - low) / (high - low), ticks);
}
