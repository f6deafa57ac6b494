// The server's token. It lasts as long as a tab has it: a new tab asks the others, and nothing is kept on disk.

const PATIENCE = 500; // Milliseconds, for the other tabs.
const tabs = new BroadcastChannel("token");
let refused, awaited, received;

const token = () => sessionStorage.getItem("token");

function take(text) {
  sessionStorage.setItem("token", text);
  received?.(text);
  awaited = received = null;
  dispatchEvent(new Event("token-given"));
}

/** Takes the token, or the link that the server printed, and tells the tabs that are waiting for one. */
export function setToken(text) {
  take(text.trim().split("#token=").at(-1));
  tabs.postMessage(token());
}

export function dropToken(text) {
  refused = text;
  if (token() === text) sessionStorage.removeItem("token");
}

export const wasRefused = () => Boolean(refused);

function ask(resolve) {
  received = resolve;
  tabs.postMessage(null);
  setTimeout(() => received === resolve && dispatchEvent(new Event("token-wanted")), PATIENCE);
}

/** Resolves once there is a token: from another tab or else from the person, however long that takes. */
export const whenToken = () => Promise.resolve(token() || (awaited ??= new Promise(ask)));

tabs.onmessage = ({ data }) => {
  if (!data) return token() && tabs.postMessage(token());
  if (!token() && data !== refused) take(data);
};
