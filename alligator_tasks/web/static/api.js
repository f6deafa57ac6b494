// Calls to the REST API. The token lasts as long as the tab.

export const setToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => Boolean(sessionStorage.getItem("token"));

/** A template tag that encodes what is put into a path. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

async function send(method, target, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`..${target}`, { method, headers, body }).catch(() => {
    throw new Error("The server cannot be reached");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("refused"));
  const { detail = `The server answered ${response.status}` } = await response.json().catch(() => ({}));
  const text = Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail;
  throw Object.assign(new Error(text), { status: response.status });
}

export async function call(method, target, body) {
  const response = await send(method, target, body);
  return response.status === 204 ? null : response.json();
}

export const get = (target) => call("GET", target);

/** A link cannot carry the token's header, so the file is fetched first. */
export async function download(target) {
  const response = await send("GET", target);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "");
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
