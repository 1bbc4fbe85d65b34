/** @import { Intersection, Mesh } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
import { refuseLater } from './files.js';
import { findOrigins } from './origins.js';

const VERSION = 1;

/**
 * @typedef {object} Part
 * @property {number} node Its index in the source file.
 * @property {string} name
 * @property {string} path
 * @property {any} [extras]
 * @property {number} [instance] Where the source node was instanced.
 */

/**
 * @typedef {object} Holder One primitive of a baked node.
 * @property {number} node
 * @property {string} name
 * @property {number} primitive
 * @property {number[][]} [ranges] First triangle, line or point; how many; part.
 * @property {number[]} [instances] The part of each.
 */

/** @typedef {{ version: number, parts: Part[], holders: Holder[] }} PartMap */

/**
 * Makes the function that turns a raycast hit into the part of the source, or null if the hit is on something else.
 * @param {GLTF} gltf
 * @param {PartMap} map What `--parts` wrote with that file.
 * @returns {(hit: Intersection | undefined) => Part | null}
 */
export function partFinder(gltf, map) {
  refuseLater(map?.version, VERSION, 'the part map');
  if (map?.version !== VERSION || !Array.isArray(map.parts) || !Array.isArray(map.holders)) {
    throw new Error('meshbake: that is no part map. Pass the parsed JSON that `--parts` wrote.');
  }
  const { nodes, meshes } = gltf.parser.json;
  for (const { node, name, primitive } of map.holders) {
    if (meshes?.[nodes[node]?.mesh]?.primitives[primitive] && (nodes[node].name ?? '') === name) continue;
    throw new Error(`meshbake: the part map is of another bake: node ${node} is not "${name}". Write both again.`);
  }
  const holders = new Map(map.holders.map((holder) => [`${holder.node}/${holder.primitive}`, holder]));
  const origins = findOrigins(gltf);
  return (hit) => {
    const origin = hit && origins.get(hit.object);
    const holder = origin && holders.get(`${origin.node}/${origin.primitive}`);
    if (!holder) return null;
    const part = holder.instances ? holder.instances[hit.instanceId ?? 0] : partAt(holder.ranges ?? [], elementOf(hit));
    return map.parts[part] ?? null;
  };
}

/**
 * Which triangle, line or point was hit.
 * @param {Intersection} hit
 */
function elementOf({ object, faceIndex, index = 0 }) {
  if (typeof faceIndex === 'number') return faceIndex;
  if ('isLineSegments' in object) return index / 2;
  const indices = /** @type {Mesh} */ (object).geometry.index;
  return 'isPoints' in object && indices ? indices.array.indexOf(index) : index; // a point's hit names its vertex
}

/**
 * @param {number[][]} ranges In rising order.
 * @param {number} element
 */
function partAt(ranges, element) {
  let low = 0;
  let high = ranges.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    const [first, count, part] = ranges[middle];
    if (element < first) high = middle;
    else if (element >= first + count) low = middle + 1;
    else return part;
  }
  return -1;
}
