import { Meter } from './meter.js';
import { Resolution } from './resolution.js';
import { QUICKER, Rest } from './rest.js';

const SKIPPED_SECONDS = 2; // after a change, while shaders are compiled and buffers uploaded
const SLOW_SECONDS = 3; // in a row, before a step down
const FAST_SECONDS = 8; // in a row, before a step up
const SAMPLES = 3; // seconds that a calibration measures
// Shares of the goal. A shade over 50, so that a 50 Hz screen is looked into.
const SLOW = 50.2 / 60;
const FAST = 57 / 60;
const SLOWEST_SCREEN = 30;
const GAP = 250; // ms; a longer frame is a pause, a load or a shader being compiled
const GAPS_IN_A_CRAWL = 10;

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
  #gapsInARow = 0;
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
    this.#gapsInARow = interval > GAP ? this.#gapsInARow + 1 : 0;
    if (interval > GAP) return this.#gap();
    const rate = this.#meter.add(interval);
    if (rate === undefined || this.#toSkip-- > 0) return undefined;
    // Well above the screen's supposed rate: the battery saver is off, or the window is on another screen.
    this.#screenRate = rate > this.#screenRate * QUICKER ? Infinity : Math.max(this.#screenRate, rate);
    this.#rates = [...this.#rates.slice(1 - FAST_SECONDS), rate];
    return this.calibrating ? this.#calibrationSecond() : this.#playSecond();
  }

  get #goal() {
    return Math.min(this.#targetFps, this.#screenRate);
  }

  get #canStepDown() {
    if (this.calibrating) return this.#hasLowerLevel;
    return this.scale > this.#minScale || (this.#hasLowerLevel && !this.queued);
  }

  #restart() {
    this.#gapsInARow = 0;
    this.#meter = new Meter();
    this.#toSkip = SKIPPED_SECONDS;
    this.#rates = [];
    this.#rest = undefined;
  }

  /**
   * A device whose every frame is a gap is never measured. If the gaps end when the drawing does, it is too slow.
   * @returns {Outcome}
   */
  #gap() {
    if (this.#gapsInARow < GAPS_IN_A_CRAWL) return undefined;
    this.#gapsInARow = 0;
    if (this.#canStepDown) this.#rest = new Rest(1000 / GAP);
    else if (this.calibrating) return this.#calibrated();
    return undefined;
  }

  /** @returns {Outcome} */
  #calibrationSecond() {
    if (this.#rates.length < SAMPLES) return undefined;
    const rate = mean(this.#rates);
    return rate < this.#goal * SLOW && this.#canStepDown ? this.#suspect(rate) : this.#calibrated();
  }

  /** @returns {Outcome} */
  #calibrated() {
    this.play();
    return 'calibrated';
  }

  /** @returns {Outcome} */
  #playSecond() {
    this.#resolution.passSecond();
    const latest = this.#rates.slice(-SLOW_SECONDS);
    if (latest.length === SLOW_SECONDS && Math.max(...latest) < this.#goal * SLOW) {
      return this.#canStepDown ? this.#suspect(mean(latest)) : undefined;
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
    if (rate < SLOWEST_SCREEN * 0.9) return this.#stepDown();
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
