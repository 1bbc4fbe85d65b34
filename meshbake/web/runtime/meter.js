/** Turns frame times into one frame rate for each second. */
export class Meter {
  #frames = 0;
  #elapsed = 0;
  #longest = 0;

  /**
   * @param {number} interval Milliseconds since the frame before; well under a second.
   * @returns {number | undefined} The rate, if this frame completes a second.
   */
  add(interval) {
    this.#frames++;
    this.#elapsed += interval;
    this.#longest = Math.max(this.#longest, interval);
    if (this.#elapsed < 1000) return undefined;
    // Less the longest frame: one hitch says nothing of what drawing costs.
    const typical = (this.#elapsed - this.#longest) / (this.#frames - 1);
    this.#frames = this.#elapsed = this.#longest = 0;
    return 1000 / typical;
  }
}
