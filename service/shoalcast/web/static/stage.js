// The maps, with their slider, layer menu and legend.
import { go } from "./address.js";
import { Chart } from "./chart.js";
import { byId, fill, h, options } from "./dom.js";
import { addDays, dateWords, daysBetween, shortDate } from "./words.js";

const charts = ["first", "second"].map((id) => new Chart(byId(id)));
charts[0].linkTo(charts[1]);
byId("layer").addEventListener("change", ({ target }) => go({ layer: target.selectedIndex ? target.value : null }));

/** `stage` has one or two `scenes`, and may have `days` for the slider and `layers` for the menu. */
export function showStage(stage) {
  byId("stage").hidden = !stage;
  if (!stage) return;
  const { scenes, days, layers } = stage;
  byId("days").hidden = !days;
  byId("layer").hidden = !layers;
  if (days) showDays(days);
  if (layers) fill(byId("layer"), options(layers.choices, layers.chosen));
  fill(byId("legend"), legend(scenes));
  charts.forEach((chart, place) => (chart.element.hidden = !scenes[place]));
  scenes.forEach((scene, place) => charts[place].show(scene));
}

function showDays({ first, last, chosen, name, onDay }) {
  const [slider, span] = [byId("day"), daysBetween(first, last)];
  const tell = (day) => {
    fill(byId("day-name"), h("b", {}, shortDate(day)), h("span", {}, name(day)));
    slider.setAttribute("aria-valuetext", `${shortDate(day)}, ${name(day)}`);
  };
  Object.assign(slider, { min: 0, max: span, value: daysBetween(first, chosen) });
  slider.oninput = () => {
    tell(addDays(first, slider.value));
    onDay(addDays(first, slider.value));
  };
  tell(chosen);
  const days = Array.from({ length: span + 1 }, (_, offset) => addDays(first, offset));
  fill(
    byId("day-ticks"),
    days.map((day) => h("span", { class: day === chosen && "on" }, dateWords(day, { day: "numeric" }))),
  );
}

function legend(scenes) {
  const { title, ramp, ticks } = scenes[0].scale;
  const any = (test) => scenes.some(test);
  const has = (kind) => any((scene) => scene.grounds?.some((ground) => ground.kind === kind));
  const marks = [
    ["ground", "Ground", has(null)],
    ["ground", "Proven ground", has("proven")],
    ["ground scouting", "Scouting ground", has("scouting")],
    ["unknown", "We don’t know", true],
    ["closed", "Closed", any((scene) => scene.closed?.some((row) => row.includes(1)))],
    ["licence", "Licence area", any((scene) => scene.areas?.some((area) => area.properties.action === "licence"))],
    ["haul", "Catch, by weight", any((scene) => scene.catches?.length)],
    ["haul empty", "No catch", any((scene) => scene.catches?.some((haul) => !haul.catch))],
  ];
  return [
    h(
      "div",
      { class: "scale" },
      h("p", {}, title),
      h("div", { class: "ramp", style: { background: `linear-gradient(to right, ${ramp})` } }),
      h(
        "div",
        { class: "ticks" },
        ticks.map((tick) => h("span", {}, tick)),
      ),
    ),
    h(
      "ul",
      {},
      marks.map(([kind, text, shown]) => shown && h("li", {}, h("i", { class: `swatch ${kind}` }), text)),
    ),
  ];
}
