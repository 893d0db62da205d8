// Signing in, choosing the view, and keeping it current.
import { addressOf, readAddress } from "./address.js";
import { get, session } from "./api.js";
import { archiveView } from "./archive.js";
import { byId, fill, h, notice, options, quiet, refill } from "./dom.js";
import { forecastView } from "./forecast.js";
import { habitatView } from "./habitats.js";
import { recordView } from "./record.js";
import { showStage } from "./stage.js";

const VIEWS = {
  forecast: { title: "Forecast", load: forecastView },
  archive: { title: "Archive", load: archiveView },
  record: { title: "Track record", load: recordView },
  habitats: { title: "Habitats", load: habitatView },
};
const CHECK_MS = 60_000;
let account = null;
let shown = {};
let turn = 0;

async function loadAccount() {
  const token = session.token();
  const [me, fisheries, habitats] = await Promise.all(["me", "fisheries", "habitats"].map((path) => get(path)));
  return { token, me, fisheries, habitats };
}

async function render() {
  const [mine, state] = [++turn, readAddress()];
  if (!session.token()) return signIn();
  document.body.setAttribute("aria-busy", "true");
  try {
    if (account?.token !== session.token()) account = await loadAccount();
    const views = Object.keys(VIEWS).filter(
      (name) => (name === "habitats" ? account.habitats : account.fisheries).length,
    );
    const view = views.includes(state.view) ? state.view : views[0];
    const fishery = state.fishery ? account.fisheries.find(({ name }) => name === state.fishery) : account.fisheries[0];
    const page = fishery || view === "habitats" ? await VIEWS[view].load({ ...account, fishery, state }) : noAccess();
    if (mine !== turn) return;
    showHeader(views, view, fishery);
    show(view, page, state);
  } catch (error) {
    if (mine === turn) fail(error);
  }
}

function show(view, { panel, stage, isOutdated }, state = {}) {
  if (view !== shown.view) byId("panel").scrollTop = 0;
  document.body.dataset.view = view;
  document.body.removeAttribute("aria-busy");
  byId("trouble").hidden = true;
  refill(byId("panel"), panel);
  showStage(stage);
  if (state.at && state.at !== shown.state?.at) byId("cell")?.scrollIntoView({ block: "nearest" });
  if (state.ground && state.ground !== shown.state?.ground) reveal(byId(`ground-${state.ground}`));
  shown = { view, state, isOutdated };
}

function reveal(button) {
  button?.closest("details")?.setAttribute("open", "");
  button?.parentElement.scrollIntoView({ block: "nearest" });
}

function fail(error) {
  if (error.status === undefined) reportError(error);
  if (error.status === 401) {
    session.end();
    return signIn("That token is not in use. Ask your manager for a new one.");
  }
  document.body.removeAttribute("aria-busy");
  fill(
    byId("trouble"),
    `${error.message} What is shown may be out of date, and water may have been closed since.`,
  ).hidden = false;
}

/** Water can be closed at any moment and the day can turn, so an open page asks again. */
async function check() {
  if (!session.token() || document.hidden) return;
  try {
    const before = JSON.stringify(account);
    account = await loadAccount();
    if ((await shown.isOutdated?.()) || before !== JSON.stringify(account) || !byId("trouble").hidden) render();
  } catch (error) {
    fail(error);
  }
}

function showHeader(views, view, fishery) {
  const link = (name) =>
    h(
      "a",
      {
        id: `view-${name}`,
        href: addressOf({ view: name, fishery: fishery?.name }),
        "aria-current": name === view && "page",
      },
      VIEWS[name].title,
    );
  const change = ({ target }) => (location.hash = addressOf({ view, fishery: target.value }));
  const names = account.fisheries.map(({ name }) => [name, name]);
  const signOut = () => {
    session.end();
    location.reload();
  };
  refill(byId("views"), views.map(link));
  refill(
    byId("account"),
    names.length > 1 &&
      view !== "habitats" &&
      h("select", { id: "fishery", "aria-label": "Fishery", onchange: change }, options(names, fishery?.name)),
    h("span", { class: "who" }, `${account.me.name} · ${account.me.role}`),
    h("button", { id: "sign-out", onclick: signOut }, "Sign out"),
  );
}

const noAccess = () => ({ panel: [h("h2", {}, "Nothing to show"), quiet("Your token does not open that fishery.")] });

function signIn(problem) {
  const submit = (event) => {
    event.preventDefault();
    session.start(byId("token").value.split("token=").at(-1));
    render();
  };
  const input = h("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const form = h(
    "form",
    { class: "fields", onsubmit: submit },
    h("label", { class: "wide" }, "Token", input),
    h("button", { class: "primary wide" }, "Sign in"),
  );
  for (const id of ["views", "account"]) fill(byId(id));
  show("sign-in", {
    panel: [
      h("h2", {}, "Sign in"),
      quiet("Paste the token or the link that your manager gave you."),
      problem && notice(problem),
      form,
    ],
  });
  input.focus();
}

addEventListener("hashchange", render);
addEventListener("storage", render);
addEventListener("online", check);
document.addEventListener("visibilitychange", check);
setInterval(check, CHECK_MS);
render();
