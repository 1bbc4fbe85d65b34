/** @import { Intersection } from 'three' */
/** @import { LoadedLevel } from './level.js' */
/** @import { Level, LevelName } from './manifest.js' */
/** @import { QualityChange, TiersOptions } from './options.js' */
/** @import { Watch } from './watchdog.js' */
import { askedLevel, automaticLevel, automaticRange, nearestFirst } from './choice.js';
import { Controller } from './controller.js';
import { describeDevice } from './device.js';
import { besideManifest, fetchJson } from './files.js';
import { loadLevel } from './level.js';
import { atMost, levelsOf, requireLevelName } from './manifest.js';
import { Memory } from './memory.js';
import { checkOptions } from './options.js';
import { Stage } from './stage.js';
import { watched } from './watchdog.js';

/**
 * Loads the level that suits this device into the scene, and applies its render settings. If that level fails, it tries
 * the others, and rejects only if none loads.
 * @param {string | URL} url Of the manifest that `meshbake tiers` wrote.
 * @param {TiersOptions} options
 */
export async function loadTiers(url, options) {
  checkOptions(options);
  const fetching = watched(url, ({ signal }) => fetchJson(url, { signal }));
  const [manifest] = await Promise.all([fetching, 'init' in options.renderer && options.renderer.init()]);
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
  /** Cancels the player's latest choice. */
  #choosing = new AbortController();
  /** Cancels the steps down that have been asked for so far. */
  #adapting = new AbortController();
  #loading = false;
  /** Whether the level on show stands in for one that failed, which says nothing of the device. */
  #isStandIn = false;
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
      const asked = askedLevel(location.search, options.level, tiers.#memory.chosen);
      const wanted = asked ? atMost(levels, asked) : tiers.#automaticLevel(tiers.#memory.measured);
      await tiers.#show(nearestFirst(levels, tiers.#range, wanted), 'start', !asked, tiers.#choosing.signal);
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

  /**
   * For a player who starts early. It cancels the download of a calibration or of `calm()`, but not the player's own
   * choice. Resolves once no level is on its way.
   */
  async stopCalibrating() {
    this.#calibrationWanted = false;
    if (this.#controller.calibrating) this.#controller.play();
    this.#endMeasuring?.();
    this.#adapting.abort();
    this.#adapting = new AbortController();
    await this.#changes;
  }

  /**
   * Announces a moment at which a hitch would not matter.
   * @returns {Promise<boolean>} Whether a lower level was loaded.
   */
  calm() {
    const { signal } = this.#adapting;
    return this.#inTurn(async () => this.queued && this.#stepDown('calm', signal));
  }

  /**
   * The player's setting, which is remembered and switches adapting off. `auto` forgets all and guesses again.
   * It cancels any download that is under way.
   * @param {LevelName | 'auto'} name
   * @returns {Promise<boolean>} False if a newer choice has cancelled this one.
   */
  async setLevel(name) {
    const asked = name === 'auto' ? undefined : requireLevelName(name, "setLevel's argument");
    const levels = this.#levels;
    const candidates = asked ? [atMost(levels, asked)] : nearestFirst(levels, this.#range, this.#automaticLevel());
    void this.stopCalibrating();
    this.#choosing.abort();
    this.#choosing = new AbortController();
    const { signal } = this.#choosing;
    return this.#inTurn(async () => {
      if (!(await this.#show(candidates, 'manual', !asked, signal))) return false;
      if (asked) this.#memory.rememberChosen(asked);
      else this.#memory.forget();
      return true;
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
    this.#choosing.abort();
    this.#loaded?.dispose();
    this.#stage.restore();
  }

  async #calibrate() {
    await this.#changes;
    if (this.#memory.measured) return;
    while (this.#calibrationWanted && this.#automatic && !this.#disposed) {
      this.#controller.calibrate();
      const outcome = await new Promise((resolve) => (this.#endMeasuring = resolve));
      if (outcome === 'calibrated') return this.#rememberMeasured();
      if (outcome !== 'step-down') continue;
      const { signal } = this.#adapting;
      await this.#inTurn(async () => this.#calibrationWanted && this.#stepDown('calibration', signal));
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

  /** @param {LevelName} [measured] */
  #automaticLevel(measured) {
    return automaticLevel(this.#levels, this.#range, this.#device, measured);
  }

  #rememberMeasured() {
    if (!this.#isStandIn) this.#memory.rememberMeasured(this.level.name);
  }

  /**
   * @param {'calibration' | 'calm'} reason
   * @param {AbortSignal} cancel
   */
  async #stepDown(reason, cancel) {
    const lower = [...this.#levels.keys()].slice(this.#range.lowest, this.#index).reverse();
    const shown = await this.#show(lower, reason, true, cancel);
    // Halfway through a calibration the level is not yet known to hold.
    if (shown && reason === 'calm') this.#rememberMeasured();
    return shown;
  }

  /**
   * Shows the first candidate that loads. The old level is drawn until the new one is whole, and stays if none is.
   * @param {number[]} candidates
   * @param {QualityChange['reason']} reason
   * @param {boolean} automatic
   * @param {AbortSignal} cancel
   * @returns {Promise<boolean>} False if it was cancelled.
   */
  async #show(candidates, reason, automatic, cancel) {
    const found = await this.#loadFirst(candidates, cancel);
    if (!found || cancel.aborted) return false;
    const { index, loaded } = found;
    const old = this.#loaded;
    this.#index = index;
    this.#automatic = automatic;
    this.#isStandIn = index !== candidates[0];
    this.#controller.enter(index > this.#range.lowest);
    if (loaded === old) return true;
    this.#loaded = loaded;
    if (!old) this.#stage.take();
    old?.dispose();
    this.#options.scene.add(loaded.gltf.scene);
    this.#stage.apply(this.level.render, loaded.gltf.scene);
    this.#stage.setResolution(1);
    this.#announce(reason);
    return true;
  }

  /**
   * Gives nothing if it is cancelled, and rejects with the last candidate's error if all fail.
   * @param {number[]} candidates
   * @param {AbortSignal} cancel
   */
  async #loadFirst(candidates, cancel) {
    const { onLevelSkipped = (error) => console.warn(error.message) } = this.#options;
    for (const index of candidates) {
      if (cancel.aborted || this.#disposed) break;
      if (this.#loaded && index === this.#index) return { index, loaded: this.#loaded };
      const level = this.#levels[index];
      this.#loading = true;
      try {
        const url = besideManifest(level.file, this.#url);
        return { index, loaded: await watched(url, (watch) => this.#load(level, watch), cancel) };
      } catch (error) {
        if (cancel.aborted) break;
        if (index === candidates.at(-1)) throw error;
        onLevelSkipped(/** @type {Error} */ (error), level);
      } finally {
        this.#loading = false;
      }
    }
    return undefined;
  }

  /**
   * @param {Level} level
   * @param {Watch} watch
   */
  async #load(level, watch) {
    const { loader, onProgress } = this.#options;
    /** @param {number} loaded */
    const onBytes = (loaded) => onProgress?.({ level, loaded, total: Math.max(loaded, level.audit?.file_bytes ?? 0) });
    onBytes(0);
    const loading = loadLevel(level, this.#url, { ...watch, loader, onBytes });
    const [loaded] = await Promise.all([loading, this.#stage.prepare(level.render)]);
    return loaded;
  }

  /** @param {QualityChange['reason']} reason */
  #announce(reason) {
    const { renderer, onQualityChanged } = this.#options;
    onQualityChanged?.({ reason, level: this.level, gltf: this.gltf, pixelRatio: renderer.getPixelRatio() });
  }
}
