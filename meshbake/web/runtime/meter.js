export const GAP = 250; // ms; a longer frame is a pause, a load or a shader being compiled
const GAPS_IN_A_CRAWL = 5;

/** Turns frame times into one frame rate for each second. */
export class Meter {
  #frames = 0;
  #elapsed = 0;
  #longest = 0;
  #gapsInARow = 0;

  /**
   * @param {number} interval Milliseconds since the frame before.
   * @returns {number | undefined} The rate, if this frame completes a second.
   */
  add(interval) {
    // A device whose every frame is a gap would otherwise never be measured.
    this.#gapsInARow = interval > GAP ? this.#gapsInARow + 1 : 0;
    if (interval > GAP && this.#gapsInARow < GAPS_IN_A_CRAWL) return undefined;
    this.#frames++;
    this.#elapsed += interval;
    this.#longest = Math.max(this.#longest, interval);
    if (this.#elapsed < 1000) return undefined;
    // Less the longest frame: one hitch says nothing of what drawing costs.
    const typical = this.#frames > 1 ? (this.#elapsed - this.#longest) / (this.#frames - 1) : this.#elapsed;
    this.#frames = this.#elapsed = this.#longest = 0;
    return 1000 / typical;
  }
}
