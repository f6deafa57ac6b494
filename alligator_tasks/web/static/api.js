// Calls to the REST API.

import { dropToken, whenToken } from "./token.js";

const GATEWAY_ERRORS = [502, 503, 504];

/** A template tag that encodes what is put into a path. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

/** Without the parameters that have no value. */
export const query = (parameters) =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? "") !== ""));

function reached(did) {
  document.body.classList.toggle("unreachable", !did);
  return Object.assign(new Error("The server cannot be reached"), { unreachable: true });
}

/** A restarted server may have a new token. The request then waits for that, and is sent again. */
async function exchange(target, options) {
  for (;;) {
    const token = await whenToken();
    options.signal?.throwIfAborted();
    const headers = { ...options.headers, Authorization: `Bearer ${token}` };
    try {
      const response = await fetch(`..${target}`, { ...options, headers });
      if (response.status !== 401) return { response, content: await response.blob() };
    } catch (error) {
      throw options.signal?.aborted && error.name !== "TimeoutError" ? error : reached(false);
    }
    reached(true);
    dropToken(token);
  }
}

const parsed = async (content) => JSON.parse(await content.text());

async function send(method, target, body, signal) {
  const headers = {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const { response, content } = await exchange(target, { method, headers, body, signal });
  const { detail } = response.ok ? { detail: "" } : await parsed(content).catch(() => ({}));
  if (!detail && GATEWAY_ERRORS.includes(response.status)) throw reached(false); // A proxy answers in its place.
  reached(true);
  if (response.ok) return { response, content };
  const text = Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail;
  throw Object.assign(new Error(text ?? `The server answered ${response.status}`), { status: response.status });
}

export async function call(method, target, body, signal) {
  const { response, content } = await send(method, target, body, signal);
  return response.status === 204 ? null : parsed(content);
}

export const get = (target, signal) => call("GET", target, null, signal);

/** A link cannot carry the token's header, so the file is fetched first. */
export async function download(target) {
  const { response, content } = await send("GET", target);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "");
  link.href = URL.createObjectURL(content);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/** Makes a function that runs `load`, never twice at once, and once more if it was called meanwhile. */
export function oneAtATime(load) {
  let running, again;
  async function run() {
    try {
      do {
        again = false;
        await load();
      } while (again);
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    return (running ??= Promise.resolve().then(run));
  };
}
