/** @import { DirectionalLight, DirectionalLightShadow, Object3D, Scene } from 'three' */
/** @import { RenderSettings } from './manifest.js' */
/** @import { Renderer, ViewCamera } from './options.js' */
/** @import { Rig, RigSettings } from './rig.js' */
import { Box3, Matrix4, Sphere, Vector3 } from 'three';
import { oneMap } from './rig-one-map.js';

const NORMAL_BIAS = 1.5; // texels

/** @typedef {(settings: RigSettings) => Rig} RigMaker */

/**
 * Fetches only this renderer's cascades, so that a WebGL game never loads three/webgpu.
 * @param {Renderer} renderer
 * @returns {Promise<RigMaker>}
 */
export async function importCascades(renderer) {
  try {
    return (await ('backend' in renderer ? import('./rig-webgpu.js') : import('./rig-webgl.js'))).cascades;
  } catch (error) {
    console.warn('meshbake: using one shadow map, since the cascades of three.js cannot be imported.', error);
    return oneMap;
  }
}

/** @param {Scene} scene */
export function directionalLights(scene) {
  return /** @type {DirectionalLight[]} */ (scene.getObjectsByProperty('isDirectionalLight', true));
}

/** The sun's shadows on one level. The game goes on steering its sun, and a rig's lights shine in its place. */
export class Shadows {
  #sun;
  #camera;
  #render;
  #rig;
  #sunLayers;
  #frame = 0;
  #projection = new Matrix4().makeScale(0, 0, 0);
  #direction = new Vector3();
  #sunPosition = new Vector3();
  /** @type {WeakSet<DirectionalLightShadow>} */
  #fitted = new WeakSet();

  /**
   * @param {{ renderer: Renderer, scene: Scene, camera: ViewCamera, sun: DirectionalLight }} view
   * @param {RenderSettings} render
   * @param {Object3D} level
   * @param {RigMaker} [cascades]
   */
  constructor({ renderer, scene, camera, sun }, render, level, cascades = oneMap) {
    // WebGL's cascade shader takes every directional light with a shadow for a cascade.
    const others = directionalLights(scene).filter((light) => light !== sun);
    const clash = !('backend' in renderer) && others.some((light) => light.castShadow);
    this.#rig = (render.shadow_cascades > 1 && !clash ? cascades : oneMap)({
      scene,
      camera,
      cascades: render.shadow_cascades,
      mapSize: render.shadow_map_size,
      distance: render.shadow_distance,
      bounds: new Box3().setFromObject(level).getBoundingSphere(new Sphere()),
    });
    this.#sun = sun;
    this.#camera = camera;
    this.#render = render;
    this.#sunLayers = sun.layers.mask;
    for (const light of this.#rig.lights) light.layers.mask = this.#sunLayers;
    sun.layers.disableAll(); // `visible` is the game's to set
    for (const map of this.#rig.maps()) map.mapSize.setScalar(render.shadow_map_size);
    this.update();
  }

  /** Before each frame. */
  update() {
    const sun = this.#sun;
    const camera = this.#camera;
    const rig = this.#rig;
    camera.updateWorldMatrix(true, false);
    if (!this.#projection.equals(camera.projectionMatrix)) {
      rig.fit();
      this.#projection.copy(camera.projectionMatrix);
      this.#fitted = new WeakSet();
    }
    sun.target.getWorldPosition(this.#direction).sub(sun.getWorldPosition(this.#sunPosition)).normalize();
    rig.aim(this.#direction);
    for (const light of rig.lights) {
      light.color.copy(sun.color);
      light.intensity = sun.intensity;
      light.visible = sun.visible;
    }
    // Cascades take turns, so that reuse makes every frame lighter and not one in a few as heavy as before.
    const period = Math.round(this.#render.shadow_reuse_frames);
    rig.maps().forEach((map, i) => this.#updateMap(map, (this.#frame + i) % period === 0));
    this.#frame++;
  }

  dispose() {
    this.#rig.dispose();
    this.#sun.layers.mask = this.#sunLayers;
  }

  /**
   * @param {DirectionalLightShadow} map
   * @param {boolean} due
   */
  #updateMap(map, due) {
    const { bias, normalBias, radius, intensity } = this.#sun.shadow;
    const { shadow_map_size: size, shadow_distance: distance } = this.#render;
    const width = map.camera.right - map.camera.left;
    const texel = width / size;
    Object.assign(map, { bias, normalBias: normalBias + NORMAL_BIAS * texel, radius, intensity, autoUpdate: false });
    map.needsUpdate ||= due || !this.#fitted.has(map);
    if (this.#fitted.has(map)) return;
    map.camera.near = 0;
    map.camera.far = distance + width;
    map.camera.updateProjectionMatrix();
    this.#fitted.add(map);
  }
}
