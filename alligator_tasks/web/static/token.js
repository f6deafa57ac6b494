// The server's token. It lasts as long as a tab has it: a new tab asks the others, and nothing is kept on disk.

const PATIENCE = 500; // Milliseconds.
const tabs = new BroadcastChannel("token");
let refused, received;

export const token = () => sessionStorage.getItem("token");

/** Takes the token, or the link that the server printed. */
export const setToken = (text) => sessionStorage.setItem("token", text.trim().split("#token=").at(-1));

export function dropToken() {
  refused = token() ?? refused;
  sessionStorage.removeItem("token");
}

export const wasRefused = () => Boolean(refused);

/** Resolves to whether there is a token now. */
export async function findToken() {
  if (token()) return true;
  tabs.postMessage(null);
  await new Promise((resolve) => setTimeout((received = resolve), PATIENCE));
  return Boolean(token());
}

tabs.onmessage = ({ data }) => {
  if (!data) return token() && tabs.postMessage(token());
  if (token() || data === refused) return;
  setToken(data);
  received?.();
  dispatchEvent(new Event("token"));
};
