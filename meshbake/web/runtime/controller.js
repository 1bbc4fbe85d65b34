import { GAP, Meter } from './meter.js';
import { Resolution } from './resolution.js';
import { Rest } from './rest.js';

const [SKIPPED_SECONDS, SLOW_SECONDS, FAST_SECONDS, SAMPLES] = [2, 3, 8, 3];
const [SLOW, FAST] = [50 / 60, 57 / 60]; // shares of the goal
const SLOWEST_SCREEN = 30;

/**
 * What a frame led to. 'step-down' and 'calibrated' end a calibration.
 * @typedef {'resolution' | 'step-down' | 'calibrated' | undefined} Outcome
 */

/** Decides from frame times alone. It knows no clock, browser or renderer. */
export class Controller {
  calibrating = false;
  /** Whether the level should go down at the next calm moment. */
  queued = false;
  #targetFps;
  #minScale;
  #resolution;
  #hasLowerLevel = false;
  #screenRate = Infinity; // until the screen is seen to hold the rate down
  #lastTime = NaN;
  #meter = new Meter();
  #toSkip = SKIPPED_SECONDS;
  /** @type {number[]} The latest seconds since anything changed. */
  #rates = [];
  /** @type {Rest | undefined} */
  #rest;

  /** @param {{ targetFps?: number, minScale?: number }} options */
  constructor({ targetFps = 60, minScale = 0.6 }) {
    this.#targetFps = targetFps;
    this.#minScale = minScale;
    this.#resolution = new Resolution(minScale);
  }

  get scale() {
    return this.#resolution.scale;
  }

  /** Whether this frame should not be drawn. */
  get resting() {
    return this.#rest !== undefined;
  }

  /**
   * Starts afresh on a level.
   * @param {boolean} hasLowerLevel
   */
  enter(hasLowerLevel) {
    this.#hasLowerLevel = hasLowerLevel;
    this.#resolution = new Resolution(this.#minScale);
    this.queued = false;
    this.#restart();
  }

  calibrate() {
    this.enter(this.#hasLowerLevel);
    this.calibrating = true;
  }

  play() {
    this.#restart();
    this.calibrating = false;
  }

  /**
   * @param {number} time In milliseconds.
   * @param {boolean} [counts] False in a hidden tab, and while a level loads.
   * @returns {Outcome}
   */
  frame(time, counts = true) {
    const interval = time - this.#lastTime;
    this.#lastTime = counts ? time : NaN;
    if (!counts) this.#rest = undefined;
    if (!counts || !(interval > 0)) return undefined;
    if (this.#rest) return this.#restFrame(this.#rest, interval);
    const rate = this.#meter.add(interval);
    if (rate === undefined || this.#toSkip-- > 0) return undefined;
    this.#screenRate = Math.max(this.#screenRate, rate);
    this.#rates = [...this.#rates.slice(1 - FAST_SECONDS), rate];
    return this.calibrating ? this.#calibrationSecond() : this.#playSecond();
  }

  get #goal() {
    return Math.min(this.#targetFps, this.#screenRate);
  }

  #restart() {
    this.#meter = new Meter();
    this.#toSkip = SKIPPED_SECONDS;
    this.#rates = [];
    this.#rest = undefined;
  }

  /** @returns {Outcome} */
  #calibrationSecond() {
    if (this.#rates.length < SAMPLES) return undefined;
    const rate = mean(this.#rates);
    if (rate < this.#goal * SLOW && this.#hasLowerLevel) return this.#suspect(rate);
    this.play();
    return 'calibrated';
  }

  /** @returns {Outcome} */
  #playSecond() {
    this.#resolution.passSecond();
    const latest = this.#rates.slice(-SLOW_SECONDS);
    if (latest.length === SLOW_SECONDS && Math.max(...latest) < this.#goal * SLOW) {
      const nothingLeft = this.scale === this.#minScale && (this.queued || !this.#hasLowerLevel);
      return nothingLeft ? undefined : this.#suspect(mean(latest));
    }
    if (this.#rates.length < FAST_SECONDS || Math.min(...this.#rates) < this.#goal * FAST) return undefined;
    this.queued = false;
    if (!this.#resolution.raise()) return undefined;
    this.#rates = [];
    return 'resolution';
  }

  /**
   * Steps down, unless it could be a screen or a throttled window that sets this rate.
   * @param {number} rate
   * @returns {Outcome}
   */
  #suspect(rate) {
    this.#rates = [];
    if (rate < SLOWEST_SCREEN * 0.9 && rate > 1000 / GAP) return this.#stepDown();
    this.#rest = new Rest(rate);
    return undefined;
  }

  /**
   * @param {Rest} rest
   * @param {number} interval
   * @returns {Outcome}
   */
  #restFrame(rest, interval) {
    const cause = rest.add(interval);
    if (!cause) return undefined;
    this.#rest = undefined;
    if (cause === 'drawing') return this.#stepDown();
    if (rest.rate > 1000 / GAP) this.#screenRate = Math.max(SLOWEST_SCREEN, rest.rate);
    return undefined;
  }

  /** @returns {Outcome} */
  #stepDown() {
    if (this.calibrating) {
      this.play();
      return 'step-down';
    }
    if (this.#resolution.lower()) return 'resolution';
    this.queued = this.#hasLowerLevel;
    return undefined;
  }
}

/** @param {number[]} values */
function mean(values) {
  return values.reduce((sum, value) => sum + value) / values.length;
}
