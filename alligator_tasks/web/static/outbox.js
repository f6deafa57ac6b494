// Changes reach the server one at a time, in the order in which they were made, whichever view is on show.

import { count, find, sleep } from "./view.js";

const RETRY_MILLISECONDS = 1000;
let last = Promise.resolve();
let unsaved = 0;

function counted(step) {
  unsaved += step;
  find("#saving").textContent = unsaved ? `Saving ${count(unsaved, "change")}…` : "";
}

/** @returns {Promise<any>} */
export function inTurn(action) {
  const done = last.then(action);
  last = done.catch(() => {});
  return done;
}

/** Waits for a server that is away. Sending twice does no harm, since the server knows what it has done already. */
export function save(action) {
  counted(1);
  const insist = async () => {
    for (; ; await sleep(RETRY_MILLISECONDS)) {
      try {
        return await action();
      } catch (error) {
        if (!error.unreachable) throw error;
      }
    }
  };
  return inTurn(insist).finally(() => counted(-1));
}

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
