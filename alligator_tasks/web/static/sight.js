// Whether the person can have seen what a key or a click would decide.

const GLANCE = 200; // Milliseconds. Nobody takes in a new card any sooner.

export class Sight {
  #shown = [];
  #layout;
  #since = Infinity;
  #stillSince = 0;
  #pressedAt = 0;

  /** After each drawing. `shown` is what a decision would be about, or empty. */
  drawn(shown, settled) {
    const now = performance.now();
    const layout = [...document.querySelectorAll(".option")]
      .map((each) => /** @type {HTMLElement} */ (each).offsetTop)
      .join();
    if (layout !== this.#layout) [this.#layout, this.#stillSince] = [layout, now];
    if (shown.length === this.#shown.length && shown.every((each, index) => each === this.#shown[index])) return;
    [this.#shown, this.#since] = [shown, shown.length ? now : Infinity];
    setTimeout(settled, GLANCE + 1);
  }

  get isSettled() {
    return performance.now() >= this.#since + GLANCE;
  }

  pointerDown(event) {
    this.#pressedAt = event.timeStamp;
  }

  /** By the time at which the key or the button went down, however long the event has waited. */
  allows(event) {
    if (event.type !== "click" || !event.detail) return event.timeStamp >= this.#since + GLANCE;
    return event.detail === 1 && this.#pressedAt >= this.#since + GLANCE;
  }

  /** Facts that arrive push the options down, so that another one may be under the pointer. */
  hasMoved() {
    return this.#pressedAt < this.#stillSince + GLANCE;
  }
}
