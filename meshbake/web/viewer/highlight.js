/** @import { Mesh } from 'three' */
/** @import { Pane } from './pane.js' */
import { DoubleSide, MeshBasicMaterial } from 'three';

const LAYER = 1;
const tint = new MeshBasicMaterial({
  color: 0xffb000,
  opacity: 0.65,
  transparent: true,
  side: DoubleSide,
  polygonOffset: true,
  polygonOffsetFactor: -1,
  polygonOffsetUnits: -2,
  fog: false,
  toneMapped: false,
});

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
