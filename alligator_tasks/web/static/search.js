// A search of the graph, which may take seconds. Results are only ever those of the text in the field.

import { get, path } from "./api.js";
import { sleep } from "./view.js";

const PAUSE = 250; // Milliseconds without typing.

export class Search {
  text = "";
  /** @type {any[] | null} */ found = null;
  /** @type {Error | null} */ fault = null;
  #asking = new AbortController();
  #url;
  #changed;

  /** `url` is that of the table whose graph is searched. */
  constructor(url, changed) {
    [this.#url, this.#changed] = [url, changed];
  }

  get active() {
    return this.text.trim() !== "";
  }

  clear() {
    this.#asking.abort();
    [this.text, this.found, this.fault] = ["", null, null];
  }

  async ask(text) {
    this.clear();
    const { signal } = (this.#asking = new AbortController());
    this.text = text;
    this.#changed();
    if (!this.active) return;
    try {
      await sleep(PAUSE);
      const { data } = await get(this.#url + path`/search?text=${text.trim()}`, signal);
      if (!signal.aborted) this.found = data;
    } catch (error) {
      if (!signal.aborted) this.fault = error;
    }
    this.#changed();
  }
}
