/** @import { InstancedMesh, Intersection, Object3D, SkinnedMesh } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Level } from './manifest.js' */
/** @import { Part } from './parts.js' */
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { besideManifest, fetchJson } from './files.js';
import { applyFlags } from './flags.js';
import { useLambert } from './lambert.js';
import { eachMaterial, isDrawn } from './objects.js';
import { partFinder } from './parts.js';

/**
 * @typedef {object} LoadedLevel
 * @property {GLTF} gltf
 * @property {((hit: Intersection | undefined) => Part | null) | undefined} partOf
 * @property {() => void} dispose
 */

/**
 * A level's file, ready for its first frame.
 * @param {Level} level
 * @param {string} manifestUrl
 * @param {GLTFLoader} [loader]
 * @returns {Promise<LoadedLevel>}
 */
export async function loadLevel(level, manifestUrl, loader) {
  const [gltf, parts] = await Promise.all([
    loadGltf(besideManifest(level.file, manifestUrl), loader),
    level.parts ? fetchJson(besideManifest(level.parts, manifestUrl)) : undefined,
  ]);
  applyFlags(gltf);
  if (level.render.materials === 'lite') gltf.scenes.forEach(useLambert);
  const resources = new Set(gltf.scenes.flatMap(resourcesOf)); // now, before the game hangs its own on these nodes
  return {
    gltf,
    partOf: parts && partFinder(gltf, parts.json),
    dispose() {
      gltf.scene.removeFromParent();
      for (const resource of resources) resource.dispose();
    },
  };
}

/**
 * @param {string} url
 * @param {GLTFLoader} [own]
 */
async function loadGltf(url, own) {
  const draco = new DRACOLoader(); // fetches its decoder only for a file that needs it
  const loader = own ?? new GLTFLoader().setDRACOLoader(draco);
  if (!loader.meshoptDecoder) loader.setMeshoptDecoder(MeshoptDecoder);
  const { path } = loader;
  try {
    const loading = loader.setPath('').loadAsync(url); // it would put the game's path before a whole URL
    loader.setPath(path);
    return await loading;
  } catch (cause) {
    throw new Error(`meshbake: ${url} cannot be loaded: ${cause instanceof Error ? cause.message : cause}`, { cause });
  } finally {
    draco.dispose();
  }
}

/** @param {Object3D} root */
function resourcesOf(root) {
  /** @type {{ dispose(): void }[]} */
  const resources = [];
  root.traverse((object) => {
    if (isDrawn(object)) resources.push(object.geometry);
    if ('isInstancedMesh' in object) resources.push(/** @type {InstancedMesh} */ (object));
    if ('isSkinnedMesh' in object) resources.push(/** @type {SkinnedMesh} */ (object).skeleton);
  });
  eachMaterial(root, (material) => {
    resources.push(material, ...Object.values(material).filter((value) => value?.isTexture));
  });
  return resources;
}
