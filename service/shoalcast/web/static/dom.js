// Building elements. Strings only ever become text nodes, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function make(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export const h = (tag, attributes = {}, ...children) => make(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  make(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const quiet = (...children) => h("p", { class: "quiet" }, children);

export const notice = (text, tone = "") => h("p", { class: `notice ${tone}` }, text);

export const fold = (id, title, ...children) =>
  h("details", { id }, h("summary", { id: `${id}-title` }, title), children);

export const options = (pairs, chosen) =>
  pairs.map(([value, text]) => h("option", { value, selected: String(value) === String(chosen) }, text));

export function table(headings, rows) {
  const row = ([first, ...rest]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, first),
      rest.map((cell) => h("td", {}, cell)),
    );
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  return h("div", { class: "table" }, h("table", {}, head, h("tbody", {}, rows.map(row))));
}

/** Like `fill`, but what had the focus or was unfolded still is. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  const unfolded = [...element.querySelectorAll("details[open]")].map((details) => details.id);
  fill(element, children);
  for (const id of unfolded) byId(id)?.setAttribute("open", "");
  if (focused) (byId(focused) ?? element).focus({ preventScroll: true });
}
