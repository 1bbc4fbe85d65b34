/**
 * The triangles under `root` in world space, as posed now, with every instance. Hidden meshes count.
 * @param {Object3D} root
 * @param {(mesh: Mesh) => boolean} [include]
 * @returns {Float32Array} Nine numbers for each triangle, counter-clockwise from the front.
 */
export function worldTriangles(root: Object3D, include?: (mesh: Mesh) => boolean): Float32Array;
import type { Object3D } from 'three';
import type { Mesh } from 'three';
