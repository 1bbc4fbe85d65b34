/** @import { Material, Mesh, Object3D } from 'three' */

/**
 * True of lines and points too, which have all of a mesh that is used here.
 * @param {Object3D} object
 * @returns {object is Mesh}
 */
export function isDrawn(object) {
  return 'geometry' in object && 'material' in object;
}

/**
 * @param {Object3D} root
 * @param {(material: Material) => void} visit Called once for each use.
 */
export function eachMaterial(root, visit) {
  root.traverse((object) => {
    if (!isDrawn(object)) return;
    if (Array.isArray(object.material)) object.material.forEach(visit);
    else visit(object.material);
  });
}
