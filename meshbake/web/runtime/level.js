/** @import { InstancedMesh, Intersection, Object3D, SkinnedMesh } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Level } from './manifest.js' */
/** @import { Part, PartMap } from './parts.js' */
/** @import { Watch } from './watchdog.js' */
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { besideManifest, fetchBytes, fetchJson } from './files.js';
import { applyFlags } from './flags.js';
import { useLambert } from './lambert.js';
import { eachMaterial, isDrawn } from './objects.js';
import { partFinder } from './parts.js';

const GLB_MAGIC = 0x46546c67;
const DECODING_SECONDS = 60; // which shows no progress, and may have to fetch a decoder

/** @typedef {Partial<Watch> & { loader?: GLTFLoader, onBytes?: (loaded: number) => void }} Loading */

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
 * @param {Loading} loading
 * @returns {Promise<LoadedLevel>}
 */
export async function loadLevel(level, manifestUrl, { loader: own, signal, keepAlive, onBytes }) {
  const url = besideManifest(level.file, manifestUrl);
  const draco = new DRACOLoader(); // fetches its decoder only for a file that needs it
  const loader = own ?? new GLTFLoader().setDRACOLoader(draco);
  const { manager } = loader;
  manager.itemStart(url);
  try {
    // Fetched here, since a GLTFLoader can only abort all of the game's downloads at once.
    const [file, parts] = await Promise.all([
      fetchBytes(manager.resolveURL(url), {
        signal,
        headers: loader.requestHeader,
        credentials: loader.withCredentials ? 'include' : 'same-origin',
        cache: loader.cache,
        priority: loader.priority,
        onBytes(loaded) {
          keepAlive?.();
          onBytes?.(loaded);
        },
      }),
      level.parts && fetchJson(besideManifest(level.parts, manifestUrl), { signal, onBytes: () => keepAlive?.() }),
    ]);
    keepAlive?.(DECODING_SECONDS);
    return prepare(await decode(file.data, url, loader), level, parts ? parts.json : undefined);
  } catch (error) {
    if (!signal?.aborted) manager.itemError(url);
    throw error;
  } finally {
    manager.itemEnd(url);
    draco.dispose();
  }
}

/**
 * @param {GLTF} gltf
 * @param {Level} level
 * @param {PartMap} [parts]
 * @returns {LoadedLevel}
 */
function prepare(gltf, level, parts) {
  applyFlags(gltf);
  if (level.render.materials === 'lite') gltf.scenes.forEach(useLambert);
  const resources = new Set(gltf.scenes.flatMap(resourcesOf)); // now, before the game hangs its own on these nodes
  return {
    gltf,
    partOf: parts && partFinder(gltf, parts),
    dispose() {
      gltf.scene.removeFromParent();
      for (const resource of resources) resource.dispose();
    },
  };
}

/**
 * @param {ArrayBuffer} data
 * @param {string} url
 * @param {GLTFLoader} loader
 */
async function decode(data, url, loader) {
  if (!loader.meshoptDecoder) loader.setMeshoptDecoder(MeshoptDecoder);
  try {
    if (isCutOff(data)) throw new Error('the file is cut off.');
    return await loader.parseAsync(data, loader.resourcePath || new URL('.', url).href);
  } catch (cause) {
    throw new Error(`meshbake: ${url} cannot be loaded: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

/**
 * three.js would load what there is, and leave out the textures that are not.
 * @param {ArrayBuffer} data
 */
function isCutOff(data) {
  if (data.byteLength < 12) return true;
  const [magic, , length] = new Uint32Array(data, 0, 3);
  return magic === GLB_MAGIC && length > data.byteLength;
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
