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
export function checkOptions(options: TiersOptions): void;
export type Renderer = WebGLRenderer | WebGPURenderer;
export type ViewCamera = PerspectiveCamera | OrthographicCamera;
export type TiersOptions = {
    renderer: Renderer;
    /**
     * The level is added to it.
     */
    scene: Scene;
    /**
     * Its `far`, and the scene's fog, are taken as a draw distance of 1.
     */
    camera: ViewCamera;
    /**
     * The light that casts the shadows. Default: the scene's first directional light.
     */
    sun?: DirectionalLight | undefined;
    /**
     * Becomes `scene.environment` on levels with environment reflections.
     */
    environment?: Texture<any, import("three").TextureEventMap> | undefined;
    /**
     * Default: one that reads meshopt and Draco.
     */
    loader?: GLTFLoader | undefined;
    /**
     * False for one shadow map on every level with shadows.
     */
    cascades?: boolean | undefined;
    /**
     * Start at this level, and adapt nothing.
     */
    level?: LevelName | undefined;
    /**
     * The lowest level that is chosen unasked.
     */
    lowest?: LevelName | undefined;
    /**
     * The highest level that is chosen unasked.
     */
    highest?: LevelName | undefined;
    /**
     * Default: 60.
     */
    targetFps?: number | undefined;
    /**
     * The floor of the resolution, as a share of the level's own. Default: 0.6.
     */
    minScale?: number | undefined;
    /**
     * Default: `meshbake.quality`.
     */
    storageKey?: string | undefined;
    /**
     * Called before the first frame of each change.
     */
    onQualityChanged?: ((change: QualityChange) => void) | undefined;
    /**
     * Called when a download starts, and as its bytes come.
     */
    onProgress?: ((progress: LevelProgress) => void) | undefined;
    /**
     * Called when a level has failed to load and another
     * is tried in its place. Default: a warning in the console.
     */
    onLevelSkipped?: ((error: Error, level: Level) => void) | undefined;
};
export type LevelProgress = {
    level: Level;
    /**
     * Bytes of its file.
     */
    loaded: number;
    /**
     * By the manifest, so it holds for a server that compresses too.
     */
    total: number;
};
export type QualityChange = {
    /**
     * All but the last bring a new `gltf`.
     */
    reason: "start" | "calibration" | "calm" | "manual" | "resolution";
    level: Level;
    gltf: GLTF;
    pixelRatio: number;
};
import type { WebGLRenderer } from 'three';
import type { WebGPURenderer } from 'three/webgpu';
import type { PerspectiveCamera } from 'three';
import type { OrthographicCamera } from 'three';
import type { Scene } from 'three';
import type { DirectionalLight } from 'three';
import type { Texture } from 'three';
import type { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import type { LevelName } from './manifest.js';
import type { Level } from './manifest.js';
import type { GLTF } from 'three/addons/loaders/GLTFLoader.js';
