// Dates, positions and figures as people read them. A date is a string such as 2024-10-05.

const DAY_MS = 86_400_000;
const UNITS = { degC: "°C", "1e-3": "PSU", "mg m-3": "mg/m³", "m s-1": "m/s", "mmol m-3": "mmol/m³" };

export const dateWords = (day, parts) => new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });
export const shortDate = (day) => dateWords(day, { weekday: "short", day: "numeric", month: "short" });
export const fullDate = (day) => dateWords(day, { day: "numeric", month: "short", year: "numeric" });
export const moment = (time) => `${fullDate(time)}, ${new Date(time).toISOString().slice(11, 16)} UTC`;
export const addDays = (day, days) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
export const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MS;

export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const figure = (value, digits = 3) => value.toLocaleString("en-GB", { maximumSignificantDigits: digits });
export const count = (number, noun) => `${number.toLocaleString("en-GB")} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const units = (variable) => UNITS[variable.units] ?? variable.units;
export const variableName = (fishery, name) =>
  sentence(fishery.variables.find((one) => one.name === name)?.label ?? name);
export const wrapLongitude = (lon) => lon - 360 * Math.round(lon / 360);

const power = (kg) => Math.floor(Math.log10(Math.max(kg, 0.001)));

/** To two figures, but with no detail that is lost beside the mean, and none below 10 g. So does `kilograms.py`. */
export function kilograms(kg, mean = kg) {
  const step = 10 ** Math.max(-2, power(kg) - 1, power(mean) - 2);
  return (Math.round(kg / step) * step).toLocaleString("en-GB");
}

/** The mean and its range, apart, so that a narrow line breaks between them. */
export function catchWords({ expected, expected_low: low, expected_high: high }, per) {
  if (expected === null) return [];
  const range = low === null || high === null ? [] : [`(${kilograms(low, expected)}–${kilograms(high, expected)})`];
  return [`About ${kilograms(expected)} kg per ${per}`, ...range];
}

export function position(lat, lon) {
  const spell = (angle, sides) => {
    const tenths = Math.round(Math.abs(angle) * 600);
    return `${Math.floor(tenths / 600)}°${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}′${sides[+(angle < 0)]}`;
  };
  return `${spell(lat, "NS")} ${spell(wrapLongitude(lon), "EW")}`;
}
