/** @import { InstancedMesh, Mesh, Object3D } from 'three' */
import { Matrix4, Vector3 } from 'three';

/**
 * The triangles under `root` in world space, as posed now, with every instance. Hidden meshes count.
 * @param {Object3D} root
 * @param {(mesh: Mesh) => boolean} [include]
 * @returns {Float32Array} Nine numbers for each triangle, counter-clockwise from the front.
 */
export function worldTriangles(root, include = () => true) {
  root.updateWorldMatrix(true, false);
  root.updateMatrixWorld(true); // only this one refreshes a skin's bind matrix
  /** @type {Mesh[]} */
  const meshes = [];
  root.traverse((object) => {
    const mesh = /** @type {Mesh} */ (object);
    if (mesh.isMesh && mesh.geometry.hasAttribute('position') && include(mesh)) meshes.push(mesh);
  });

  const triangles = new Float32Array(meshes.reduce((sum, mesh) => sum + copiesOf(mesh) * cornersOf(mesh) * 3, 0));
  const matrix = new Matrix4();
  const point = new Vector3();
  let end = 0;
  for (const mesh of meshes) {
    const positions = posedPositions(mesh);
    const corners = cornersOf(mesh);
    const { index } = mesh.geometry;
    for (let copy = 0; copy < copiesOf(mesh); copy++) {
      if (isInstanced(mesh)) mesh.getMatrixAt(copy, matrix);
      else matrix.identity();
      const order = matrix.premultiply(mesh.matrixWorld).determinant() < 0 ? [0, 2, 1] : [0, 1, 2];
      for (let first = 0; first < corners; first += 3) {
        for (const step of order) {
          const vertex = index ? index.getX(first + step) : first + step;
          point.fromArray(positions, vertex * 3).applyMatrix4(matrix).toArray(triangles, end);
          end += 3;
        }
      }
    }
  }
  return triangles;
}

/**
 * Unquantized, morphed and skinned, in the mesh's own space.
 * @param {Mesh} mesh
 */
function posedPositions(mesh) {
  const { count } = mesh.geometry.attributes.position;
  const positions = new Float64Array(count * 3);
  const point = new Vector3();
  for (let vertex = 0; vertex < count; vertex++) mesh.getVertexPosition(vertex, point).toArray(positions, vertex * 3);
  return positions;
}

/**
 * @param {Mesh} mesh
 * @returns {mesh is InstancedMesh}
 */
function isInstanced(mesh) {
  return 'isInstancedMesh' in mesh;
}

/** @param {Mesh} mesh */
function copiesOf(mesh) {
  return isInstanced(mesh) ? mesh.count : 1;
}

/** @param {Mesh} mesh */
function cornersOf({ geometry }) {
  const { count } = geometry.index ?? geometry.attributes.position;
  return count - (count % 3);
}
