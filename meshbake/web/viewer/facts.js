/** @import { InstancedMesh, Intersection, Mesh } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { PartMap } from '../runtime/parts.js' */
import { findOrigins } from '../runtime/origins.js';
import { partFinder } from '../runtime/parts.js';

/**
 * @typedef {object} Explanation
 * @property {PartMap | null} parts
 * @property {Record<string, [string, string]>} reasons
 * @property {Record<string, string>} materials Their names in the source.
 * @property {string} unknown What to say of a draw without a reason.
 */

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${Math.round(amount).toLocaleString('en')} ${noun}${Math.round(amount) === 1 ? '' : 's'}`;
}

/**
 * What is known of the thing that a ray hit, as labels and texts.
 * @param {GLTF} gltf
 * @param {Intersection} hit
 * @param {Explanation} [explanation] For a bake.
 * @returns {string[][]}
 */
export function factsOf(gltf, hit, explanation) {
  const origin = findOrigins(gltf).get(hit.object);
  if (!origin) return [];
  const { nodes, meshes, materials } = gltf.parser.json;
  const node = nodes[origin.node];
  const mesh = meshes[node.mesh];
  const name = node.name || mesh.name || `nodes[${origin.node}]`; // as in the file: three.js changes names
  const draw = `${origin.node}/${origin.primitive}`;
  const materialName = explanation?.materials[draw] ?? materials?.[mesh.primitives[origin.primitive].material]?.name;
  const material = materialName ? [['Material', materialName]] : [];
  const size = sizeOf(/** @type {Mesh} */ (hit.object));
  if (!explanation) return [['Part', name], ['Draw call', size.join(', ')], ...material];

  const { parts, reasons } = explanation;
  const part = parts && partFinder(gltf, parts)(hit);
  const holder = parts?.holders.find((each) => each.node === origin.node && each.primitive === origin.primitive);
  const mergedParts = new Set(holder?.ranges?.map(([, , partIndex]) => partIndex)).size;
  if (mergedParts > 1) size.unshift(counted(mergedParts, 'part'));
  const [why, remedy] = reasons[draw] ?? [explanation.unknown];

  const facts = part ? [['Part', part.name || `nodes[${part.node}]`]] : [];
  facts.push(['Draw call', `${name}: ${size.join(', ')}`], ...material, ['Why its own', why]);
  if (remedy) facts.push(['To get fewer', remedy]);
  return facts;
}

/** @param {Mesh} object */
function sizeOf(object) {
  const { index, attributes } = object.geometry;
  if (!object.isMesh) return ['isPoints' in object ? 'points' : 'lines'];
  const triangles = (index ?? attributes.position).count / 3;
  if (!('isInstancedMesh' in object)) return [counted(triangles, 'triangle')];
  return [`${counted(/** @type {InstancedMesh} */ (object).count, 'instance')} of ${counted(triangles, 'triangle')}`];
}
