// The only way in which this page makes elements. Strings become text nodes, so no cell or label is ever markup.

export function el(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role" || name === "list") node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const key = (name) => el("kbd", {}, name);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.floor(share * 100 + 1e-6)}%`;
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const label = (term) => term.name || term.id;

export const OUTCOMES = { matched: "matched", suggested: "suggested", not_found: "not found" };

/** A bar of coloured parts: their class names, with their shares of the whole. */
export function bar(shares) {
  const parts = Object.entries(shares).map(([name, share]) => {
    const part = el(`span.${name}`);
    part.style.width = `${share * 100}%`;
    return part;
  });
  return el("span.bar", { "aria-hidden": "true" }, parts);
}

export function outcomeBar(cells) {
  const total = Object.values(cells).reduce((sum, each) => sum + each, 0) || 1;
  return bar(Object.fromEntries(Object.entries(cells).map(([name, each]) => [name, each / total])));
}

const STAGES = {
  queued: "Waiting for its turn",
  onboard: "Reading the table",
  "fetch-shard": "Looking up candidates",
  rank: "Ranking candidates",
  rerank: "Weighing whole columns",
  output: "Finishing",
};

export function progressLine({ stage, fraction }) {
  return el("span.progress", {}, bar({ running: Math.max(fraction, 0.03) }), `${STAGES[stage]}…`);
}

let hiding;

export function notify(text, failed = false) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  notice.textContent = text;
  notice.className = failed ? "shown failed" : "shown";
  clearTimeout(hiding);
  hiding = setTimeout(() => (notice.className = ""), failed ? 12000 : 2500);
}
