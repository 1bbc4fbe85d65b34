/** @import { Mesh } from 'three' */
/** @import { Pane } from './pane.js' */
import { DoubleSide, MeshBasicMaterial } from 'three';

const LAYER = 1;
const tint = new MeshBasicMaterial({
  color: 0xff2e93,
  opacity: 0.7,
  transparent: true,
  side: DoubleSide,
  polygonOffset: true,
  polygonOffsetFactor: -1,
  polygonOffsetUnits: -2,
  fog: false,
  toneMapped: false,
});
// In stripes, which no colour of the scene can be taken for.
tint.onBeforeCompile = (/** @type {{ fragmentShader: string }} */ shader) => {
  const stripes = 'diffuseColor.a *= mod(gl_FragCoord.x + gl_FragCoord.y, 8.0) < 4.0 ? 1.0 : 0.3;';
  shader.fragmentShader = shader.fragmentShader.replace('#include <color_fragment>', stripes);
};

/**
 * Tints one draw call, over the frame that was just drawn and counted.
 * @param {Pane} pane
 * @param {Mesh} object
 */
export function highlight({ renderer, camera, scene }, object) {
  const { background } = scene;
  Object.assign(scene, { background: null, overrideMaterial: tint });
  renderer.autoClear = false;
  object.layers.enable(LAYER);
  camera.layers.set(LAYER);
  renderer.render(scene, camera);
  camera.layers.set(0);
  object.layers.disable(LAYER);
  renderer.autoClear = true;
  Object.assign(scene, { background, overrideMaterial: null });
}
