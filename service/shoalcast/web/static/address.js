// The view's state lives in the address's fragment, which can be shared and reaches no server's log.
import { queryOf, session } from "./api.js";

export function readAddress() {
  const { token, ...state } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token !== undefined) {
    session.start(token);
    history.replaceState(null, "", addressOf(state));
  }
  return state;
}

export const addressOf = (state) => `#${String(queryOf(state)).replaceAll("%2C", ",")}`;

/** `replace` keeps small steps, such as a slider's, out of the browser's history. */
export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf({ ...readAddress(), ...changes }));
  dispatchEvent(new Event("hashchange"));
}
