const MOST_FRAMES = 6; // the first few still wait for the GPU
const QUICK_FRAMES = 2; // in a row: one alone may only make up for a late one
export const QUICKER = 1.15;

/**
 * A few frames without drawing. Frame times alone cannot tell a 30 Hz screen or a battery saver from a GPU that misses
 * every other refresh; but only in the second case do frames come quicker once there is nothing to draw.
 */
export class Rest {
  #frames = 0;
  #quickFrames = 0;

  /** @param {number} rate Frames a second while drawing. */
  constructor(rate) {
    this.rate = rate;
  }

  /**
   * @param {number} interval
   * @returns {'drawing' | 'screen' | undefined} What holds the rate down, once that is known.
   */
  add(interval) {
    this.#quickFrames = 1000 / interval > this.rate * QUICKER ? this.#quickFrames + 1 : 0;
    if (this.#quickFrames === QUICK_FRAMES) return 'drawing';
    return ++this.#frames === MOST_FRAMES ? 'screen' : undefined;
  }
}
