// What a run says of itself: its warnings, inputs and files.
import { download, pathOf } from "./api.js";
import { fill, fold, h, notice, quiet, table } from "./dom.js";
// The server writes this one from its list of formats.
import { FORMATS } from "./formats.js";
import { count, figure, fullDate, moment, sentence, variableName } from "./words.js";

const TONES = { suspended: "stop", no_licence: "stop", unfamiliar: "plain", hindcast: "plain", late: "plain" };

export const flagNotes = (flags) => Object.entries(flags).map(([code, text]) => notice(text, TONES[code]));

export function inputAges(fishery, { inputs }) {
  const rows = Object.entries(inputs.variables).map(([name, input]) => [
    variableName(fishery, name),
    [
      input.age_days === null ? "–" : count(input.age_days, "day"),
      input.fault && h("small", { class: "fault" }, sentence(input.fault)),
    ],
    input.forecast_to ? fullDate(input.forecast_to) : "–",
  ]);
  const oldest = Math.max(0, ...Object.values(inputs.variables).map((input) => input.age_days));
  return fold(
    "inputs",
    `Inputs: up to ${count(oldest, "day")} old when issued`,
    table(["Input", "Age", "Forecast to"], rows),
    inputs.newest_catch && quiet(`The newest catch record was from ${fullDate(inputs.newest_catch)}.`),
  );
}

export function files(fishery, query) {
  const failure = h("div", { role: "alert" });
  const save = (format) =>
    download(pathOf(fishery, `files/${format}`), query).catch((error) => fill(failure, notice(error.message)));
  const buttons = Object.entries(FORMATS).map(([format, name]) =>
    h("button", { id: `file-${format}`, onclick: () => save(format) }, name),
  );
  return fold("files", "Download", h("div", { class: "chips" }, buttons), failure);
}

export function smallPrint(run) {
  return h(
    "footer",
    {},
    quiet(
      `The chance of catching at least ${figure(run.threshold, Math.max(3, Math.ceil(Math.log10(run.threshold))))} ${run.threshold_unit} if one fishes there. It is not abundance, and this is not a navigational chart.`,
      run.expected_per && " Catches are a mean, with the range that holds 8 in 10.",
    ),
    quiet(`Published ${moment(run.published_at)}, revision ${run.revision}, model ${run.model_version}. ${run.credit}`),
  );
}
