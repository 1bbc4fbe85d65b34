/**
 * Loads the level that suits this device into the scene, and applies its render settings. If that level fails, it tries
 * the others, and rejects only if none loads.
 * @param {string | URL} url Of the manifest that `meshbake tiers` wrote.
 * @param {TiersOptions} options
 */
export function loadTiers(url: string | URL, options: TiersOptions): Promise<Tiers>;
/** The level on show, and the means to change it. */
export class Tiers {
    /**
     * @param {Level[]} levels
     * @param {string} url
     * @param {TiersOptions} options
     */
    static start(levels: Level[], url: string, options: TiersOptions): Promise<Tiers>;
    /**
     * @private
     * @param {Level[]} levels
     * @param {string} url
     * @param {TiersOptions} options
     */
    private constructor();
    /** @returns {readonly Level[]} From lowest to highest. */
    get levels(): readonly Level[];
    get level(): Level;
    /** Another one after each change of level. */
    get gltf(): import("three/addons/loaders/GLTFLoader.js").GLTF;
    /** False while the address, the game or the player has set the level. */
    get automatic(): boolean;
    /** Whether `calm()` would load a lower level. */
    get queued(): boolean;
    /**
     * Measures and draws a frame. Call it on every animation frame, in place of `renderer.render`.
     * @param {number} [time] What the animation loop was given.
     * @param {() => void} [draw] To draw otherwise, as with post-processing. It is left out for a few frames when the
     *   screen's own rate must be found.
     */
    render(time?: number, draw?: () => void): void;
    /**
     * For the title screen: steps down until a level holds the rate. Does nothing if the level is remembered or set.
     * @returns {Promise<void>}
     */
    calibrate(): Promise<void>;
    /**
     * For a player who starts early. It cancels the download of a calibration or of `calm()`, but not the player's own
     * choice. Resolves once no level is on its way.
     */
    stopCalibrating(): Promise<void>;
    /**
     * Announces a moment at which a hitch would not matter.
     * @returns {Promise<boolean>} Whether a lower level was loaded.
     */
    calm(): Promise<boolean>;
    /**
     * The player's setting, which is remembered and switches adapting off. `auto` forgets all and guesses again.
     * It cancels any download that is under way.
     * @param {LevelName | 'auto'} name
     * @returns {Promise<boolean>} False if a newer choice has cancelled this one.
     */
    setLevel(name: LevelName | "auto"): Promise<boolean>;
    /**
     * The part of the source that a raycast hit, or null if the hit is not on the level.
     * @param {Intersection | undefined} hit
     */
    partOf(hit: Intersection | undefined): import("./parts.js").Part | null;
    /** Removes and frees the level, and gives the renderer, camera and scene their settings back. */
    dispose(): void;
    #private;
}
import type { TiersOptions } from './options.js';
import type { Level } from './manifest.js';
import type { LevelName } from './manifest.js';
import type { Intersection } from 'three';
