/** @import { LevelName } from './manifest.js' */
import { isLevelName } from './manifest.js';

const SEVEN_DAYS = 7 * 24 * 3600 * 1000;

/** The level that was measured on this GPU, and the one that the player chose. */
export class Memory {
  #key;
  #gpu;

  /**
   * @param {string} key
   * @param {string} gpu
   */
  constructor(key, gpu) {
    this.#key = key;
    this.#gpu = gpu;
  }

  /** @returns {LevelName | undefined} */
  get measured() {
    const { level, gpu, time } = this.#read();
    const age = Date.now() - time;
    return gpu === this.#gpu && age >= 0 && age < SEVEN_DAYS && isLevelName(level) ? level : undefined;
  }

  /** @returns {LevelName | undefined} */
  get chosen() {
    const { chosen } = this.#read();
    return isLevelName(chosen) ? chosen : undefined;
  }

  /** @param {LevelName} level */
  rememberMeasured(level) {
    this.#write({ ...this.#read(), level, gpu: this.#gpu, time: Date.now() });
  }

  /** @param {LevelName} chosen */
  rememberChosen(chosen) {
    this.#write({ ...this.#read(), chosen });
  }

  forget() {
    this.#write({});
  }

  #read() {
    try {
      return { ...JSON.parse(localStorage.getItem(this.#key) ?? '{}') };
    } catch {
      return {}; // where storage is blocked, even naming it throws
    }
  }

  /** @param {object} record */
  #write(record) {
    try {
      localStorage.setItem(this.#key, JSON.stringify(record));
    } catch {
      // Blocked or full: the next visit measures again.
    }
  }
}
