/** @import { Intersection } from 'three' */
/** @import { LoadedLevel } from './level.js' */
/** @import { Level, LevelName } from './manifest.js' */
/** @import { QualityChange, TiersOptions } from './options.js' */
import { askedLevel, automaticLevel, automaticRange } from './choice.js';
import { Controller } from './controller.js';
import { describeDevice } from './device.js';
import { fetchJson } from './files.js';
import { loadLevel } from './level.js';
import { atMost, levelsOf, requireLevelName } from './manifest.js';
import { Memory } from './memory.js';
import { checkOptions } from './options.js';
import { Stage } from './stage.js';

/**
 * Loads the level that suits this device into the scene, and applies its render settings.
 * @param {string | URL} url Of the manifest that `meshbake tiers` wrote.
 * @param {TiersOptions} options
 */
export async function loadTiers(url, options) {
  checkOptions(options);
  const [manifest] = await Promise.all([fetchJson(url), 'init' in options.renderer && options.renderer.init()]);
  return Tiers.start(levelsOf(manifest.json, manifest.url), manifest.url, options);
}

/** The level on show, and the means to change it. */
export class Tiers {
  #levels;
  #url;
  #options;
  #device;
  #range;
  #memory;
  #controller;
  #stage;
  #index = -1;
  #automatic = true;
  #disposed = false;
  /** @type {LoadedLevel | undefined} */
  #loaded;
  /** @type {Promise<unknown>} Changes of level wait for each other. */
  #changes = Promise.resolve();
  #loading = false;
  /** @type {Promise<void> | undefined} */
  #calibration;
  #calibrationWanted = false;
  /** @type {((outcome?: 'step-down' | 'calibrated') => void) | undefined} */
  #endMeasuring;

  /**
   * @private
   * @param {Level[]} levels
   * @param {string} url
   * @param {TiersOptions} options
   */
  constructor(levels, url, options) {
    this.#levels = levels;
    this.#url = url;
    this.#options = options;
    this.#device = describeDevice(options.renderer);
    this.#range = automaticRange(levels, options);
    this.#memory = new Memory(options.storageKey ?? 'meshbake.quality', this.#device.gpu);
    this.#controller = new Controller(options);
    this.#stage = new Stage(options);
  }

  /**
   * @param {Level[]} levels
   * @param {string} url
   * @param {TiersOptions} options
   */
  static async start(levels, url, options) {
    const tiers = new Tiers(levels, url, options);
    try {
      await tiers.#choose(askedLevel(location.search, options.level, tiers.#memory.chosen), 'start');
    } catch (error) {
      tiers.dispose(); // the caller gets nothing to call it on
      throw error;
    }
    return tiers;
  }

  /** @returns {readonly Level[]} From lowest to highest. */
  get levels() {
    return this.#levels;
  }

  get level() {
    return this.#levels[this.#index];
  }

  /** Another one after each change of level. */
  get gltf() {
    return /** @type {LoadedLevel} */ (this.#loaded).gltf;
  }

  /** False while the address, the game or the player has set the level. */
  get automatic() {
    return this.#automatic;
  }

  /** Whether `calm()` would load a lower level. */
  get queued() {
    return this.#automatic && this.#controller.queued;
  }

  /**
   * Measures and draws a frame. Call it on every animation frame, in place of `renderer.render`.
   * @param {number} [time] What the animation loop was given.
   * @param {() => void} [draw] To draw otherwise, as with post-processing. It is left out for a few frames when the
   *   screen's own rate must be found.
   */
  render(time = performance.now(), draw) {
    const { renderer, scene, camera } = this.#options;
    if (this.#disposed) return;
    const outcome = this.#controller.frame(time, this.#automatic && !this.#loading && !document.hidden);
    if (outcome === 'step-down' || outcome === 'calibrated') this.#endMeasuring?.(outcome);
    if (this.#controller.resting) return;
    if (this.#stage.setResolution(this.#controller.scale)) this.#announce('resolution');
    this.#stage.beforeFrame();
    if (draw) draw();
    else renderer.render(scene, camera);
  }

  /**
   * For the title screen: steps down until a level holds the rate. Does nothing if the level is remembered or set.
   * @returns {Promise<void>}
   */
  calibrate() {
    this.#calibrationWanted = true;
    return (this.#calibration ??= this.#calibrate().finally(() => (this.#calibration = undefined)));
  }

  /** For a player who starts early. Resolves once no level is on its way. */
  async stopCalibrating() {
    this.#calibrationWanted = false;
    if (this.#controller.calibrating) this.#controller.play();
    this.#endMeasuring?.();
    await this.#changes;
  }

  /**
   * Announces a moment at which a hitch would not matter.
   * @returns {Promise<boolean>} Whether a lower level was loaded.
   */
  calm() {
    return this.#inTurn(async () => this.queued && this.#stepDown('calm'));
  }

  /**
   * The player's setting, which is remembered and switches adapting off. `auto` forgets all and guesses again.
   * @param {LevelName | 'auto'} name
   */
  async setLevel(name) {
    const asked = name === 'auto' ? undefined : requireLevelName(name, "setLevel's argument");
    void this.stopCalibrating();
    await this.#inTurn(async () => {
      if (!asked) this.#memory.forget();
      await this.#choose(asked, 'manual');
      if (asked) this.#memory.rememberChosen(asked);
    });
  }

  /**
   * The part of the source that a raycast hit, or null if the hit is not on the level.
   * @param {Intersection | undefined} hit
   */
  partOf(hit) {
    if (this.#loaded?.partOf) return this.#loaded.partOf(hit);
    throw new Error(`meshbake: ${this.#url} names no part map. Write it with \`meshbake tiers --parts\`.`);
  }

  /** Removes and frees the level, and gives the renderer, camera and scene their settings back. */
  dispose() {
    if (this.#disposed) return;
    this.#disposed = true;
    void this.stopCalibrating();
    this.#loaded?.dispose();
    this.#stage.restore();
  }

  async #calibrate() {
    await this.#changes;
    if (this.#memory.measured) return;
    while (this.#calibrationWanted && this.#automatic && !this.#disposed) {
      this.#controller.calibrate();
      const outcome = await new Promise((resolve) => (this.#endMeasuring = resolve));
      if (outcome === 'calibrated') return this.#memory.rememberMeasured(this.level.name);
      if (outcome !== 'step-down') continue;
      await this.#inTurn(async () => this.#calibrationWanted && this.#stepDown('calibration'));
    }
  }

  /**
   * @template T
   * @param {() => Promise<T>} change
   */
  #inTurn(change) {
    const done = this.#changes.then(change);
    this.#changes = done.catch(() => {}); // its own caller hears of a failure
    return done;
  }

  /**
   * @param {LevelName | undefined} asked
   * @param {QualityChange['reason']} reason
   */
  async #choose(asked, reason) {
    const index = asked
      ? atMost(this.#levels, asked)
      : automaticLevel(this.#levels, this.#range, this.#device, this.#memory.measured);
    await this.#show(index, reason, !asked);
  }

  /** @param {'calibration' | 'calm'} reason */
  async #stepDown(reason) {
    const shown = await this.#show(this.#index - 1, reason, true);
    // Halfway through a calibration the level is not yet known to hold.
    if (shown && reason === 'calm') this.#memory.rememberMeasured(this.level.name);
    return shown;
  }

  /**
   * The old level is drawn until the new one is whole, and stays if that fails to load.
   * @param {number} index
   * @param {QualityChange['reason']} reason
   * @param {boolean} automatic
   */
  async #show(index, reason, automatic) {
    const [level, old] = [this.#levels[index], this.#loaded];
    const loaded = index === this.#index || this.#disposed ? undefined : await this.#load(level);
    if (this.#disposed) {
      loaded?.dispose();
      return false;
    }
    this.#index = index;
    this.#automatic = automatic;
    this.#controller.enter(index > this.#range.lowest);
    if (!loaded) return false;
    this.#loaded = loaded;
    if (!old) this.#stage.take();
    old?.dispose();
    this.#options.scene.add(loaded.gltf.scene);
    this.#stage.apply(level.render, loaded.gltf.scene);
    this.#stage.setResolution(1);
    this.#announce(reason);
    return true;
  }

  /** @param {Level} level */
  async #load(level) {
    this.#loading = true;
    try {
      const loading = loadLevel(level, this.#url, this.#options.loader);
      return (await Promise.all([loading, this.#stage.prepare(level.render)]))[0];
    } finally {
      this.#loading = false;
    }
  }

  /** @param {QualityChange['reason']} reason */
  #announce(reason) {
    const { renderer, onQualityChanged } = this.#options;
    onQualityChanged?.({ reason, level: this.level, gltf: this.gltf, pixelRatio: renderer.getPixelRatio() });
  }
}
