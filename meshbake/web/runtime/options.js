/** @import { DirectionalLight, OrthographicCamera, PerspectiveCamera, Scene, Texture, WebGLRenderer } from 'three' */
/** @import { GLTF, GLTFLoader } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { WebGPURenderer } from 'three/webgpu' */
/** @import { Level, LevelName } from './manifest.js' */

/** @typedef {WebGLRenderer | WebGPURenderer} Renderer */
/** @typedef {PerspectiveCamera | OrthographicCamera} ViewCamera */

/**
 * @typedef {object} TiersOptions
 * @property {Renderer} renderer
 * @property {Scene} scene The level is added to it.
 * @property {ViewCamera} camera Its `far`, and the scene's fog, are taken as a draw distance of 1.
 * @property {DirectionalLight} [sun] The light that casts the shadows. Default: the scene's first directional light.
 * @property {Texture} [environment] Becomes `scene.environment` on levels with environment reflections.
 * @property {GLTFLoader} [loader] Default: one that reads meshopt and Draco.
 * @property {boolean} [cascades] False for one shadow map on every level with shadows.
 * @property {LevelName} [level] Start at this level, and adapt nothing.
 * @property {LevelName} [lowest] The lowest level that is chosen unasked.
 * @property {LevelName} [highest] The highest level that is chosen unasked.
 * @property {number} [targetFps] Default: 60.
 * @property {number} [minScale] The floor of the resolution, as a share of the level's own. Default: 0.6.
 * @property {string} [storageKey] Default: `meshbake.quality`.
 * @property {(change: QualityChange) => void} [onQualityChanged] Called before the first frame of each change.
 * @property {(progress: LevelProgress) => void} [onProgress] Called when a download starts, and as its bytes come.
 * @property {(error: Error, level: Level) => void} [onLevelSkipped] Called when a level has failed to load and another
 *   is tried in its place. Default: a warning in the console.
 */

/**
 * @typedef {object} LevelProgress
 * @property {Level} level
 * @property {number} loaded Bytes of its file.
 * @property {number} total By the manifest, so it holds for a server that compresses too.
 */

/**
 * @typedef {object} QualityChange
 * @property {'start' | 'calibration' | 'calm' | 'manual' | 'resolution'} reason All but the last bring a new `gltf`.
 * @property {Level} level
 * @property {GLTF} gltf
 * @property {number} pixelRatio
 */

/** @param {TiersOptions} options */
export function checkOptions(options) {
  for (const name of /** @type {const} */ (['renderer', 'scene', 'camera'])) {
    if (!options?.[name]) throw new Error(`meshbake: loadTiers needs the option \`${name}\`.`);
  }
  const { targetFps = 1, minScale = 1 } = options;
  if (!(targetFps > 0)) throw new Error('meshbake: `targetFps` must be above 0.');
  if (!(minScale > 0 && minScale <= 1)) throw new Error('meshbake: `minScale` must be above 0 and at most 1.');
}
