/** @import { Object3D, Scene } from 'three' */
/** @import { RenderSettings } from './manifest.js' */
/** @import { TiersOptions } from './options.js' */
/** @import { RigMaker } from './shadows.js' */
import { eachMaterial } from './objects.js';
import { directionalLights, importCascades, Shadows } from './shadows.js';

/** The renderers that have a stage. A second would scale and light all twice, and restore what the first had set. */
const taken = new WeakSet();

/** Puts a level's render settings on the game's renderer, camera and scene, and takes them off again. */
export class Stage {
  #options;
  /** @type {{ pixelRatio: number, shadows: boolean, environment: Scene['environment'] } | undefined} */
  #before;
  #distanceScale = 1;
  /** @type {Scene['fog']} The one that has that scale. */
  #fog = null;
  #pixelRatioCap = 1;
  /** @type {RigMaker | undefined} */
  #cascades;
  /** @type {Shadows | undefined} */
  #shadows;

  /** @param {TiersOptions} options */
  constructor(options) {
    this.#options = options;
  }

  /** Notes the settings that `restore` gives back. */
  take() {
    const { renderer, scene } = this.#options;
    if (taken.has(renderer)) throw new Error('meshbake: this renderer shows other tiers. Call their dispose() first.');
    taken.add(renderer);
    this.#before = {
      pixelRatio: renderer.getPixelRatio(),
      shadows: renderer.shadowMap.enabled,
      environment: scene.environment,
    };
  }

  /**
   * Fetches what `apply` will need, so that no frame sees half a change.
   * @param {RenderSettings} render
   */
  async prepare(render) {
    const { renderer, cascades = true } = this.#options;
    if (cascades && render.shadow_cascades > 1) this.#cascades ??= await importCascades(renderer);
  }

  /**
   * @param {RenderSettings} render
   * @param {Object3D} level
   */
  apply(render, level) {
    const { renderer, scene, camera, environment } = this.#options;
    this.#pixelRatioCap = render.pixel_ratio_cap;
    this.#scaleDistance(render.draw_distance_scale);
    if (environment) scene.environment = render.environment_reflections ? environment : null;
    this.#resetShadows(render.shadow_cascades > 0);
    const sun = this.#options.sun ?? directionalLights(scene).at(0); // anew, since it may be the level's own
    if (sun && render.shadow_cascades > 0) {
      this.#shadows = new Shadows({ renderer, scene, camera, sun }, render, level, this.#cascades);
    }
  }

  /**
   * @param {number} scale
   * @returns {boolean} Whether the pixel ratio changed, which clears the canvas.
   */
  setResolution(scale) {
    const { renderer } = this.#options;
    const ratio = Math.min(devicePixelRatio, this.#pixelRatioCap) * scale;
    if (ratio === renderer.getPixelRatio()) return false;
    renderer.setPixelRatio(ratio);
    return true;
  }

  beforeFrame() {
    this.#shadows?.update();
  }

  restore() {
    const { renderer, scene, environment } = this.#options;
    if (!this.#before) return;
    taken.delete(renderer);
    this.#scaleDistance(1);
    this.#resetShadows(this.#before.shadows);
    if (environment) scene.environment = this.#before.environment;
    renderer.setPixelRatio(this.#before.pixelRatio);
  }

  /** @param {boolean} enabled */
  #resetShadows(enabled) {
    const { renderer, scene } = this.#options;
    this.#shadows?.dispose();
    this.#shadows = undefined;
    if (renderer.shadowMap.enabled === enabled) return;
    renderer.shadowMap.enabled = enabled;
    eachMaterial(scene, (material) => (material.needsUpdate = true)); // the renderer would not notice
  }

  /**
   * From the present values, which the game may have changed since the last level.
   * @param {number} scale
   */
  #scaleDistance(scale) {
    const { camera, scene } = this.#options;
    const factor = scale / this.#distanceScale;
    const fogFactor = scene.fog === this.#fog ? factor : scale;
    this.#distanceScale = scale;
    this.#fog = scene.fog;
    camera.far *= factor;
    camera.updateProjectionMatrix();
    if (!scene.fog) return;
    if ('density' in scene.fog) {
      scene.fog.density /= fogFactor;
    } else {
      scene.fog.near *= fogFactor;
      scene.fog.far *= fogFactor;
    }
  }
}
