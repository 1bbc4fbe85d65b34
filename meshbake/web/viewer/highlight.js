/** @import { Mesh } from 'three' */
/** @import { Pane } from './pane.js' */
import { DoubleSide, MeshBasicMaterial } from 'three';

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
export function highlight(pane, object) {
  pane.drawAlone(object, tint);
}
