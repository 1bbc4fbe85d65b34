const [DOWN, UP] = [0.9, 1.06];
const FIRST_WAIT = 16; // seconds
const TRIAL = 60; // a step up has held after so many seconds; a phone takes a while to get hot

/** The share of the level's pixel ratio that is drawn, and when it may rise. */
export class Resolution {
  scale = 1;
  #floor;
  #seconds = 0;
  #wait = FIRST_WAIT;
  #retryAt = 0;
  /** @type {{ from: number, until: number } | undefined} */
  #trial;

  /** @param {number} floor */
  constructor(floor) {
    this.#floor = floor;
  }

  passSecond() {
    this.#seconds++;
    if (!this.#trial || this.#seconds < this.#trial.until) return;
    this.#trial = undefined;
    this.#wait = FIRST_WAIT;
  }

  /** @returns {boolean} False at the floor. */
  lower() {
    if (this.scale === this.#floor) return false;
    if (this.#trial) {
      this.scale = this.#trial.from;
      this.#trial = undefined;
      this.#retryAt = this.#seconds + this.#wait;
      this.#wait *= 2;
    } else {
      this.scale = Math.max(this.#floor, this.scale * DOWN);
    }
    return true;
  }

  /** @returns {boolean} False at the top, and while a failed step waits for its retry. */
  raise() {
    if (this.scale === 1 || this.#seconds < this.#retryAt) return false;
    this.#trial = { from: this.scale, until: this.#seconds + TRIAL };
    this.scale = Math.min(1, this.scale * UP);
    return true;
  }
}
