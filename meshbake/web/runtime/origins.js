/** @import { Object3D } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
import { isDrawn } from './objects.js';

/**
 * The node and primitive of the file that each drawn object came from.
 * The loader's own record of primitives will not do: instanced meshes are missing from it.
 * @param {GLTF} gltf
 */
export function findOrigins(gltf) {
  const { nodes, meshes } = gltf.parser.json;
  const nodeOf = findNodes(gltf);
  /** @type {Map<Object3D, { node: number, primitive: number }>} */
  const origins = new Map();
  /** @type {(object: Object3D) => Object3D[]} */
  const withAttachments = (object) => [
    object,
    ...object.children.filter((child) => !nodeOf.has(child)).flatMap(withAttachments),
  ];
  for (const [object, node] of nodeOf) {
    const count = meshes?.[nodes[node].mesh]?.primitives.length ?? 0;
    const drawn = withAttachments(object).filter(isDrawn).slice(0, count); // what a game adds comes later
    drawn.forEach((mesh, primitive) => origins.set(mesh, { node, primitive }));
  }
  return origins;
}

/** @param {GLTF} gltf */
function findNodes({ parser, scenes }) {
  /** @type {Map<Object3D, number>} */
  const nodeOf = new Map();
  /** @type {(parent: Object3D, nodes?: number[]) => void} */
  const pairChildren = (parent, nodes = []) => {
    parent.children.slice(parent.children.length - nodes.length).forEach((child, i) => {
      nodeOf.set(child, nodes[i]);
      pairChildren(child, parser.json.nodes[nodes[i]].children);
    });
  };
  if (scenes.length > 1) {
    // Each scene that loads erases the others' associations. Child nodes come last, in the file's order.
    scenes.forEach((scene, i) => pairChildren(scene, parser.json.scenes[i].nodes));
  } else {
    for (const [object, origin] of parser.associations) {
      if (origin?.nodes !== undefined) nodeOf.set(/** @type {Object3D} */ (object), origin.nodes);
    }
  }
  return nodeOf;
}
