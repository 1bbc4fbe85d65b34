/** @import { Object3D } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
import { isDrawn } from './objects.js';
import { findOrigins } from './origins.js';

/**
 * Sets `castShadow`, `receiveShadow` and `renderOrder` from the file's extras.
 * @param {GLTF | Object3D} loaded Best the whole result of GLTFLoader: in the objects alone, primitives that share
 *   their vertices also share their extras.
 */
export function applyFlags(loaded) {
  const gltf = 'parser' in loaded ? loaded : undefined;
  const origins = gltf && findOrigins(gltf);
  for (const root of 'parser' in loaded ? loaded.scenes : [loaded]) {
    root.traverse((object) => {
      if (!isDrawn(object)) return;
      const origin = origins?.get(object);
      const nearestFirst = origin ? flagsInFile(gltf?.parser.json, origin) : [flagsOfLoaded(object.geometry)];
      nearestFirst.push(flagsOfLoaded(object));
      object.traverseAncestors((ancestor) => nearestFirst.push(flagsOfLoaded(ancestor)));
      /** @param {'cast' | 'receive' | 'order'} flag */
      const nearest = (flag) => nearestFirst.map((flags) => flags[flag]).find(isSet);
      object.castShadow = Boolean(nearest('cast') ?? true);
      object.receiveShadow = Boolean(nearest('receive') ?? true);
      object.renderOrder = Number(nearest('order') ?? 0);
    });
  }
}

/**
 * @param {any} json
 * @param {{ node: number, primitive: number }} origin
 */
function flagsInFile(json, origin) {
  const node = json.nodes[origin.node];
  const mesh = json.meshes[node.mesh];
  return [mesh.primitives[origin.primitive], node, mesh].map((item) => flagsOf(item.extras, item.extensions));
}

/** @param {{ userData: Record<string, any> }} loaded */
function flagsOfLoaded({ userData }) {
  return flagsOf(userData, userData.gltfExtensions);
}

/**
 * @param {any} extras
 * @param {any} extensions
 */
function flagsOf(extras, extensions) {
  const hubs = extras?.MOZ_hubs_components?.shadow ?? extensions?.MOZ_hubs_components?.shadow;
  return {
    cast: [extras?.castShadow, extras?.castShadows, hubs?.cast].find(isSet),
    receive: [extras?.receiveShadow, extras?.receiveShadows, hubs?.receive].find(isSet),
    order: extras?.renderOrder,
  };
}

/** @param {unknown} value */
function isSet(value) {
  return typeof value === 'boolean' || typeof value === 'number';
}
