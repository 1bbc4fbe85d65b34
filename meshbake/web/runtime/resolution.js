// Of the resolution. It rises in smaller steps than it falls, since a step too far up costs frames.
const DOWN = 0.9;
const UP = 1.06;
const FIRST_WAIT = 16; // seconds
const TRIAL = 300; // a step up has held after so many seconds; a device on the edge is often lucky for one minute
const AT_ONCE = 4; // seconds from one step down to the next, if the first was no help

/** The share of the level's pixel ratio that is drawn, and when it may rise. */
export class Resolution {
  scale = 1;
  #floor;
  #seconds = 0;
  #wait = FIRST_WAIT;
  /** @type {{ from: number, at: number } | undefined} The last step up, until it has held. */
  #trial;
  /** @type {{ from: number, at: number, wait: number } | undefined} The last one that did not. */
  #failed;

  /** @param {number} floor */
  constructor(floor) {
    this.#floor = floor;
  }

  passSecond() {
    this.#seconds++;
    if (!this.#trial || this.#seconds < this.#trial.at + TRIAL) return;
    this.#trial = undefined;
    this.#wait = Math.max(FIRST_WAIT, this.#wait / 2);
  }

  /** @returns {boolean} False at the floor. */
  lower() {
    if (this.scale === this.#floor) return false;
    if (this.#trial) {
      this.scale = this.#trial.from;
      this.#failed = { from: this.scale, at: this.#seconds, wait: this.#wait };
      this.#trial = undefined;
      this.#wait *= 2;
      return true;
    }
    if (this.#failed && this.#seconds <= this.#failed.at + AT_ONCE) {
      this.#wait = this.#failed.wait; // the scene got heavier: the step up was not to blame
      this.#failed = undefined;
    }
    this.scale = Math.max(this.#floor, this.scale * DOWN);
    return true;
  }

  /** @returns {boolean} False at the top, and where a failed step waits for its retry. */
  raise() {
    const failed = this.#failed;
    const limit = failed && this.#seconds < failed.at + failed.wait ? failed.from : 1;
    if (this.scale >= limit) return false;
    this.#trial = { from: this.scale, at: this.#seconds };
    this.scale = Math.min(limit, this.scale * UP);
    return true;
  }
}
