// Chooses the view from the address: #/, or #/<dataset>/<table> followed by nothing, /review, /decisions,
// either of these with -<column>, /<row>-<column> or /<row>-<column>-<member>.

import { showHome } from "./home.js";
import { TablePage } from "./table.js";
import { dropToken, findToken, setToken, token, wasRefused } from "./token.js";
import { find, html, notify, render } from "./view.js";

let leaving = new AbortController();
let page; // Of the table on show. It stays while its tabs change.
let wanted = "#/"; // Where the person was going when they were asked for the token.

/** Ends the view on show, with its polling and its keys, and gives the next its place and its own signal. */
function nextView(...trail) {
  leaving.abort();
  [leaving, page] = [new AbortController(), null];
  render(
    trail.map((name) => html`<span>${name}</span>`),
    find("#trail"),
  );
  document.title = [...trail.slice(-1), "Alligator"].join(" · ");
  const place = document.createElement("div");
  find("#view").replaceChildren(place);
  return { place, signal: leaving.signal };
}

function askForToken() {
  const submit = (event) => {
    event.preventDefault();
    setToken(event.target.elements.token.value);
    return route();
  };
  const { place } = nextView();
  wanted = location.hash || "#/";
  render(
    html`<form class="card message" @submit=${submit}>
      <h1>${wasRefused() ? "The server does not take that token" : "This server needs its token"}</h1>
      <p class="quiet">Paste the link that the server printed when it started, or its ALLIGATOR_API_TOKEN.</p>
      <div class="row">
        <input name="token" type="password" required pattern="[ -~]+" aria-label="Token" />
        <button class="primary">Continue</button>
      </div>
    </form>`,
    place,
  );
  place.querySelector("input")?.focus();
}

async function route() {
  closeMenus(null);
  if (location.hash.startsWith("#token=")) {
    setToken(location.hash);
    history.replaceState(null, "", wanted);
  }
  if (!token() && !(await findToken())) return askForToken();
  wanted = "#/";
  const [dataset, table, tab] = location.hash.split("/").slice(1).map(decodeURIComponent);
  if (!table) return showHome(nextView());
  if (page?.dataset !== dataset || page?.name !== table) page = new TablePage(nextView(dataset, table), dataset, table);
  page.show(tab);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.removeAttribute("open");
  }
}

function escapeMenu(event) {
  if (event.key !== "Escape" || !find("details.menu[open]")) return;
  event.stopImmediatePropagation();
  closeMenus(null);
  find(":focus")?.blur();
}

addEventListener("click", (event) => closeMenus(event.target));
addEventListener("keydown", escapeMenu, { capture: true });
// A file that misses the drop zone would otherwise take the page's place.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", route);
addEventListener("token", route);
addEventListener("refused", () => {
  dropToken();
  nextView();
  route();
});
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  const { name, status, message } = event.reason;
  if (status !== 401 && name !== "AbortError") notify(message, "failed");
});
route();
