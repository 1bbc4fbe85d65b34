/** @import { Scene, WebGLRenderer } from 'three' */
import { Color, DirectionalLight, Fog, HemisphereLight, MathUtils, NeutralToneMapping } from 'three';

const EXPOSURE = { day: 0.85, night: 1.7 };
// Day, dusk and night. The fog is in radii of the scene, beyond its centre.
const HOURS = [
  { sky: 0xcfe0f0, sun: 0xfff4e2, glow: 0xe4eeff, direct: 2.6, ambient: 1.1, height: 1.25, fogNear: 2, fogFar: 12 },
  { sky: 0x9a7583, sun: 0xffa560, glow: 0xb5a4cf, direct: 1.4, ambient: 0.5, height: 0.4, fogNear: 0, fogFar: 7 },
  { sky: 0x0b1120, sun: 0x9db6ff, glow: 0xb0c0ee, direct: 0.3, ambient: 0.16, height: 0.9, fogNear: -0.7, fogFar: 3 },
];
const REFLECTED = 0.25; // the environment's intensity, as a share of the ambient light
const MAKE_UP = 1.85; // without the environment, this much more ambient light is about as bright

/** The lights, sky, fog and exposure of one scene. */
export class Daylight {
  sun = new DirectionalLight();
  #ambient = new HemisphereLight(0xffffff, 0x8d8676);
  #fog = new Fog(0);
  #scene;
  #renderer;

  /**
   * @param {Scene} scene
   * @param {WebGLRenderer} renderer
   */
  constructor(scene, renderer) {
    this.#scene = scene.add(this.sun, this.#ambient);
    this.#renderer = renderer;
    scene.fog = this.#fog;
    scene.background = this.#fog.color;
    renderer.toneMapping = NeutralToneMapping;
  }

  /**
   * @param {number} night From 0 to 1.
   * @param {number} distance From the camera to the scene's centre.
   * @param {number} radius Of the scene.
   * @param {number} scale Of the draw distance.
   * @returns {number} How far one can see, before that scale.
   */
  set(night, distance, radius, scale) {
    const earlier = night < 0.5 ? 0 : 1;
    const from = HOURS[earlier];
    const to = HOURS[earlier + 1];
    const share = 2 * night - earlier;
    /** @param {keyof typeof from} key */
    const amount = (key) => MathUtils.lerp(from[key], to[key], share);
    /** @param {keyof typeof from} key */
    const colour = (key) => new Color(from[key]).lerp(new Color(to[key]), share);
    this.sun.color.copy(colour('sun'));
    this.sun.intensity = amount('direct');
    this.sun.position.set(-0.55, amount('height'), 0.85);
    this.#ambient.color.copy(colour('glow'));
    this.#ambient.intensity = amount('ambient') * (this.#scene.environment ? 1 : MAKE_UP);
    this.#scene.environmentIntensity = REFLECTED * amount('ambient');
    this.#fog.color.copy(colour('sky'));
    this.#fog.near = scale * Math.max(0, distance + radius * amount('fogNear'));
    this.#fog.far = scale * (distance + radius * amount('fogFar'));
    const eased = MathUtils.smoothstep(night, 0, 1);
    this.#renderer.toneMappingExposure = MathUtils.lerp(EXPOSURE.day, EXPOSURE.night, eased);
    return this.#fog.far / scale;
  }
}
