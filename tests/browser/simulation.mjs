// A game on a made-up device, with the runtime's controller in its loop.
import { Controller } from '../../meshbake/web/runtime/controller.js';

export class Game {
  time = 0; // ms
  hz = 60;
  hidden = false;
  skipped = 0;
  /** {at (seconds), outcome, scale, level} for each decision. */
  log = [];
  #late = 0;

  /** `cost(game)` is the milliseconds that drawing a frame takes now. Level 0 is the lowest. */
  constructor(cost, { level = 3, hz = 60, buffered = true, ...options } = {}) {
    Object.assign(this, { cost, level, hz, buffered, controller: new Controller(options) });
    this.controller.enter(level > 0);
  }

  get scale() {
    return this.controller.scale;
  }

  get seconds() {
    return this.time / 1000;
  }

  /** One frame, which starts on a refresh of the screen. */
  frame() {
    const outcome = this.controller.frame(this.time, !this.hidden);
    if (outcome) this.log.push({ at: this.seconds, outcome, scale: this.scale, level: this.level });
    this.skipped += this.controller.resting;
    const refresh = 1000 / this.hz;
    // With a spare buffer a late frame borrows from the next; without, it waits for a whole refresh.
    const work = this.controller.resting ? 0 : this.cost(this) + this.#late;
    const refreshes = Math.max(1, this.buffered ? Math.floor(work / refresh) : Math.ceil(work / refresh));
    this.#late = this.buffered ? Math.max(0, work - refreshes * refresh) : 0;
    this.time += refreshes * refresh;
    return outcome;
  }

  play(seconds) {
    for (const end = this.seconds + seconds; this.seconds < end; ) this.frame();
    return this;
  }

  /** As on a title screen, for two minutes at most. */
  calibrate() {
    this.controller.calibrate();
    for (const end = this.seconds + 120; this.controller.calibrating && this.seconds < end; ) {
      if (this.frame() !== 'step-down') continue;
      this.controller.enter(--this.level > 0);
      this.controller.calibrate();
    }
    return this;
  }

  calm() {
    if (this.controller.queued) this.controller.enter(--this.level > 0);
    return this;
  }
}

export const fps = (rate) => () => 1000 / rate;

/** The rate at each level, from the lowest. */
export const byLevel = (...rates) => (game) => 1000 / rates[game.level];

/** A GPU that is bound by its pixels, and has this rate at full resolution. */
export const byPixels = (rate) => (game) => (1000 / rate) * game.scale ** 2;

/** The same numbers in [0, 1) on every run. */
export function seeded(state) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}
