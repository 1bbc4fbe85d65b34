/**
 * Sets `castShadow`, `receiveShadow` and `renderOrder` from the file's extras.
 * @param {GLTF | Object3D} loaded Best the whole result of GLTFLoader: in the objects alone, primitives that share
 *   their vertices also share their extras.
 */
export function applyFlags(loaded: GLTF | Object3D): void;
import type { GLTF } from 'three/addons/loaders/GLTFLoader.js';
import type { Object3D } from 'three';
