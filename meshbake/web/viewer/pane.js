/** @import { AnimationClip, Box3, InstancedMesh, Material, Mesh } from 'three' */
/** @import { LoadedLevel } from '../runtime/level.js' */
/** @import { RenderSettings } from '../runtime/manifest.js' */
/** @import { Shown } from './setup.js' */
import { AnimationMixer, PerspectiveCamera, PMREMGenerator, Scene, Sphere, WebGLRenderer } from 'three';
import { RoomEnvironment } from 'three/addons/environments/RoomEnvironment.js';
import { isDrawn } from '../runtime/objects.js';
import { Stage } from '../runtime/stage.js';
import { Daylight } from './daylight.js';
import { load } from './load.js';

export const FIELD_OF_VIEW = 40;
const SPARE_LAYER = 1;

/** @typedef {{ draws: number, shadowDraws: number, triangles: number }} Counts */

/** One canvas, with one scene on it at a time. */
export class Pane {
  scene = new Scene();
  camera = new PerspectiveCamera(FIELD_OF_VIEW);
  renderer;
  settings;
  /** @type {LoadedLevel | undefined} */
  loaded;
  #bounds;
  #plain;
  #daylight;
  #stage;
  /** @type {AnimationMixer | undefined} */
  #mixer;
  #shadowDraws = 0;
  /** @type {Set<Mesh>} In this frame. The renderer would count triangles again for back faces and transmission. */
  #drawn = new Set();
  #size = '';

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Box3} box
   */
  constructor(canvas, box) {
    const renderer = new WebGLRenderer({ canvas, antialias: true, powerPreference: 'high-performance' });
    this.renderer = renderer;
    this.#bounds = box.getBoundingSphere(new Sphere());
    this.settings = this.#plain = plainSettings(this.#bounds.radius);
    this.#daylight = new Daylight(this.scene, renderer);
    const room = new PMREMGenerator(renderer).fromScene(new RoomEnvironment(), 0, 0.1, 100, { size: 64 });
    const { scene, camera } = this;
    this.#stage = new Stage({ renderer, scene, camera, sun: this.#daylight.sun, environment: room.texture });

    // The renderer counts all passes as one. Shadows come first, so what it has after them is theirs.
    renderer.info.autoReset = false;
    const drawShadows = renderer.shadowMap.render.bind(renderer.shadowMap);
    renderer.shadowMap.render = (...passed) => {
      drawShadows(...passed);
      this.#shadowDraws = renderer.info.render.calls;
    };
  }

  /**
   * The old scene stays if this fails or is cancelled.
   * @param {Shown} shown
   * @param {AbortSignal} [signal]
   */
  async show(shown, signal) {
    const settings = shown.render ?? this.#plain;
    const loading = load(shown, settings, this.renderer, signal);
    const [loaded] = await Promise.all([loading, this.#stage.prepare(settings)]);
    signal?.throwIfAborted();
    loaded.gltf.scene.traverse((object) => {
      if (isDrawn(object)) object.onBeforeRender = () => void this.#drawn.add(object);
    });
    this.loaded?.dispose();
    this.loaded = loaded;
    this.settings = settings;
    this.#mixer = new AnimationMixer(loaded.gltf.scene);
    this.scene.add(loaded.gltf.scene);
    this.#stage.apply(settings, loaded.gltf.scene);
    return loaded.gltf;
  }

  /** @param {AnimationClip[]} clips */
  play(clips) {
    this.#mixer?.stopAllAction();
    for (const clip of clips) this.#mixer?.clipAction(clip).play();
  }

  /**
   * @param {PerspectiveCamera} eye Only its place and its `near` are taken.
   * @param {number} seconds Into the clips.
   * @param {number} night From 0 to 1.
   * @returns {Counts} What the renderer drew.
   */
  draw(eye, seconds, night) {
    const { renderer, camera } = this;
    const { center, radius } = this.#bounds;
    this.#fitCanvas();
    camera.position.copy(eye.position);
    camera.quaternion.copy(eye.quaternion);
    const scale = this.settings.draw_distance_scale;
    const sight = this.#daylight.set(night, eye.position.distanceTo(center), radius, scale);
    // In coarse steps: a new projection redraws every shadow map, and a game's stays the same.
    camera.near = 2 ** Math.floor(Math.log2(eye.near));
    camera.far = 2 ** Math.ceil(Math.log2(sight)) * scale;
    camera.updateProjectionMatrix();
    this.#mixer?.setTime(seconds);
    this.#stage.beforeFrame();
    renderer.info.reset();
    this.#drawn.clear();
    renderer.render(this.scene, camera);
    return {
      draws: renderer.info.render.calls - this.#shadowDraws,
      shadowDraws: this.#shadowDraws,
      triangles: [...this.#drawn].reduce((sum, object) => sum + trianglesOf(object), 0),
    };
  }

  /**
   * Draws one object in another material, over what is there.
   * @param {Mesh} object
   * @param {Material} material
   * @param {PerspectiveCamera} [camera]
   */
  drawAlone(object, material, camera = this.camera) {
    const { renderer, scene } = this;
    const { background } = scene;
    Object.assign(scene, { background: null, overrideMaterial: material });
    renderer.autoClear = false;
    object.layers.enable(SPARE_LAYER);
    camera.layers.set(SPARE_LAYER);
    renderer.render(scene, camera);
    camera.layers.set(0);
    object.layers.disable(SPARE_LAYER);
    renderer.autoClear = true;
    Object.assign(scene, { background, overrideMaterial: null });
  }

  #fitCanvas() {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.#stage.setResolution(1);
    if (this.#size === `${clientWidth}x${clientHeight}`) return;
    this.#size = `${clientWidth}x${clientHeight}`;
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / clientHeight || 1;
  }
}

/** @param {Mesh} object */
function trianglesOf(object) {
  const { index, attributes } = object.geometry;
  const copies = 'isInstancedMesh' in object ? /** @type {InstancedMesh} */ (object).count : 1;
  return object.isMesh ? copies * Math.floor(((index ?? attributes.position)?.count ?? 0) / 3) : 0;
}

/**
 * For a file that is no level of a manifest.
 * @param {number} radius Of the scene.
 * @returns {RenderSettings}
 */
function plainSettings(radius) {
  return {
    materials: 'full',
    shadow_cascades: 1,
    shadow_map_size: 2048,
    shadow_distance: 6 * radius,
    shadow_reuse_frames: 1,
    draw_distance_scale: 1,
    pixel_ratio_cap: 2,
    post_processing: false,
    environment_reflections: true,
  };
}
