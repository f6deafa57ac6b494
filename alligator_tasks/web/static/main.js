// Chooses the view from the address: #/, or #/<dataset>/<table> followed by nothing, /review, /decisions,
// either of these with -<column>, /<row>-<column>, /<row>-<column>-<member>, /groups, /groups-<id>, /columns or /audit.

import { showHome } from "./home.js";
import { TablePage } from "./table.js";
import { setToken, wasRefused } from "./token.js";
import { closeMenus, find, html, notify, render } from "./view.js";

let leaving = new AbortController();
let page; // Of the table on show. It stays while its tabs change.
let address = "#/"; // Of the view on show, to which a link with the token leads back.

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

/** The view stays as it is, out of sight, with all that it has yet to save. */
function askForToken() {
  const submit = (event) => {
    event.preventDefault();
    setToken(event.target.elements.token.value);
    event.target.reset();
  };
  const place = find("#token");
  place.hidden = false;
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

function route() {
  closeMenus(null);
  if (location.hash.startsWith("#token=")) {
    setToken(location.hash);
    history.replaceState(null, "", address);
  }
  address = location.hash || "#/";
  const [dataset, table, tab] = location.hash.split("/").slice(1).map(decodeURIComponent);
  if (!table) return showHome(nextView());
  if (page?.dataset !== dataset || page?.name !== table) page = new TablePage(nextView(dataset, table), dataset, table);
  page.show(tab);
}

function escapeMenu(event) {
  if (event.key !== "Escape" || !find("details.menu[open]")) return;
  event.stopImmediatePropagation();
  closeMenus(null);
  find(":focus")?.blur();
}

// The second half of a double click would select a word of whatever has come under the pointer.
addEventListener("mousedown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.detail > 1 && target.closest(".desk, .sheet a") && !target.closest("input, .id, h2, .context"))
    event.preventDefault();
});
addEventListener("click", (event) => closeMenus(event.target));
addEventListener("keydown", (event) => find("#token").hidden || event.stopImmediatePropagation(), { capture: true });
addEventListener("keydown", escapeMenu, { capture: true });
// A file that misses the drop zone would otherwise take the page's place.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", route);
addEventListener("token-wanted", askForToken);
addEventListener("token-given", () => (find("#token").hidden = true));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  const { name, message } = event.reason;
  if (name !== "AbortError") notify(message, "failed");
});
route();
