// Talking to the server.
import { h } from "./dom.js";

const KEY = "shoalcast-token";

export const session = {
  token: () => localStorage.getItem(KEY),
  start: (token) => localStorage.setItem(KEY, token.replace(/[^\w-]/g, "")),
  end: () => localStorage.removeItem(KEY),
};

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const queryOf = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

async function ask(path, query) {
  const headers = { Authorization: `Bearer ${session.token()}` };
  const response = await fetch(`v1/${path}?${queryOf(query)}`, { headers }).catch(() => {
    throw new Refusal(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: "The server did not answer." }));
  throw new Refusal(response.status, detail);
}

export const get = async (path, query = {}) => (await ask(path, query)).json();

export const pathOf = (fishery, path) => `fisheries/${encodeURIComponent(fishery.name)}/${path}`;

/** For a question that may have no answer: gives `{ refused }` with the reason in place of failing. */
export const attempt = (answer) =>
  answer.catch((error) => {
    if (![404, 422].includes(error.status)) throw error;
    return { refused: error.message };
  });

/** A plain link could not carry the token. */
export async function download(path, query) {
  const response = await ask(path, query);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
