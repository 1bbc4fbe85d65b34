/** @import { Material, Mesh, MeshStandardMaterial, Object3D } from 'three' */
import { Color, SRGBColorSpace } from 'three';
import { isDrawn } from '../runtime/objects.js';

const GOLDEN_TURN = 0.381966;
const LEAST_OPACITY = 0.7;

/**
 * Gives each draw call a colour of its own.
 * @param {Object3D} root
 * @returns {() => void} Undoes it.
 */
export function paintDraws(root) {
  /** @type {[Mesh, Material][]} */
  const originals = [];
  root.traverse((object) => isDrawn(object) && originals.push([object, /** @type {Material} */ (object.material)]));
  // Neighbours in this order differ most, so the large draws are told apart best.
  originals.sort(([a], [b]) => b.geometry.attributes.position?.count - a.geometry.attributes.position?.count);
  originals.forEach(([object, original], i) => {
    const colour = new Color().setHSL(0.58 + GOLDEN_TURN * i, 0.62, 0.72 - 0.05 * (i % 3), SRGBColorSpace);
    object.material = painted(original, colour);
  });
  return () => {
    for (const [object, original] of originals) {
      /** @type {Material} */ (object.material).dispose();
      object.material = original;
    }
  };
}

/**
 * A copy that blends, transmits and cuts out as the original does, so that the counts stay true.
 * @param {Material} original
 * @param {Color} colour
 */
function painted(original, colour) {
  const copy = /** @type {MeshStandardMaterial} */ (original.clone());
  copy.color.copy(colour);
  copy.emissive?.set(0);
  if (copy.transparent) copy.opacity = Math.max(copy.opacity, LEAST_OPACITY);
  if ('metalness' in copy) Object.assign(copy, { metalness: 0, roughness: 1, roughnessMap: null, aoMap: null });
  copy.onBeforeCompile = ignoreOtherColours;
  return copy;
}

/**
 * Those of textures, vertices and instances. Their alpha still counts.
 * @param {{ fragmentShader: string }} shader
 */
function ignoreOtherColours(shader) {
  shader.fragmentShader = shader.fragmentShader.replace('#include <color_fragment>', '$&\ndiffuseColor.rgb = diffuse;');
}
