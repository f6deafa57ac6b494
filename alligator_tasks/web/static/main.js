// Chooses the view from the address: #/, or #/<dataset>/<table> followed by nothing,
// /review, /review-<column>, /<row>-<column> or /<row>-<column>-<member>.

import { hasToken, setToken } from "./api.js";
import { el, fill, notify } from "./dom.js";
import { showHome } from "./home.js";
import { showTable } from "./table.js";

const main = document.getElementById("view");
let leaving = new AbortController();

/** Ends the view on show, with its polling and its keys, and gives the next its place and its own signal. */
function nextView(...trail) {
  leaving.abort();
  leaving = new AbortController();
  fill(document.getElementById("trail"), trail.map((name) => el("span", {}, name)));
  document.title = [...trail.slice(-1), "Alligator"].join(" · ");
  return [fill(main, el("div")).firstChild, leaving.signal];
}

function askForToken(refused) {
  const input = el("input", { type: "password", required: true, pattern: "[ -~]+", "aria-label": "Token" });
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    route();
  };
  fill(
    nextView()[0],
    el(
      "form.card.message",
      { onsubmit },
      el("h1", {}, refused ? "The server does not take that token" : "This server needs its token"),
      el("p.quiet", {}, "Open the link that the server printed when it started, or enter its ALLIGATOR_API_TOKEN."),
      el("div.row", {}, input, el("button.primary", {}, "Continue")),
    ),
  );
  input.focus();
}

async function route() {
  if (location.hash.startsWith("#token=")) {
    setToken(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  if (!hasToken()) return askForToken(false);
  const [dataset, table, tab] = location.hash.split("/").slice(1).map(decodeURIComponent);
  const [place, signal] = table ? nextView(dataset, table) : nextView();
  try {
    await (table ? showTable(place, signal, dataset, table, tab) : showHome(place, signal));
  } catch (error) {
    const retry = el("button", { onclick: route }, "Try again");
    fill(place, el("div.card.message", { role: "alert" }, el("h1", {}, error.message), retry));
  }
}

addEventListener("hashchange", route);
addEventListener("refused", () => askForToken(true));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.status !== 401) notify(event.reason.message, true);
});
route();
