/** @import { MeshPhysicalMaterial, Object3D } from 'three' */
import { Material, MeshLambertMaterial } from 'three';
import { isDrawn } from './objects.js';

const CLEAR_GLASS_OPACITY = 0.3;

/**
 * Swaps PBR materials for Lambert ones. Unlit materials are cheaper still, and stay.
 * @param {Object3D} root
 */
export function useLambert(root) {
  /** @type {Map<Material, Material>} */
  const swaps = new Map();
  /** @param {Material} material */
  const swap = (material) => {
    if (!('isMeshStandardMaterial' in material)) return material;
    const lambert = swaps.get(material) ?? asLambert(/** @type {MeshPhysicalMaterial} */ (material));
    swaps.set(material, lambert);
    return lambert;
  };
  root.traverse((object) => {
    if (!isDrawn(object)) return;
    object.material = Array.isArray(object.material) ? object.material.map(swap) : swap(object.material);
  });
}

/**
 * Metals keep their colour: with nothing to reflect, it is all that tells them apart.
 * @param {MeshPhysicalMaterial} pbr
 */
function asLambert(pbr) {
  const { color, map, alphaMap, emissive, emissiveMap, emissiveIntensity, flatShading, fog } = pbr;
  const lambert = new MeshLambertMaterial({ color, map, alphaMap, emissive, emissiveMap, emissiveIntensity });
  Material.prototype.copy.call(lambert, pbr); // name, extras, side, blending, alpha test and vertex colours
  lambert.setValues({ flatShading, fog, lightMap: pbr.lightMap, lightMapIntensity: pbr.lightMapIntensity });
  if (pbr.transmission > 0) {
    const opacity = pbr.opacity * (1 - pbr.transmission * (1 - CLEAR_GLASS_OPACITY));
    lambert.setValues({ transparent: true, depthWrite: false, opacity });
  }
  return lambert;
}
