/** @import { WebGLRenderer } from 'three' */
/** @import { Level, RenderSettings } from '../runtime/manifest.js' */
/** @import { Shown } from './setup.js' */
import { Group, LoadingManager } from 'three';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';
import { loadLevel } from '../runtime/level.js';

// Given by name, since only the newest three.js finds its decoders by itself.
const LIBS = import.meta.resolve('three/addons/libs/');
const draco = new DRACOLoader().setDecoderPath(`${LIBS}draco/gltf/`);
/** @type {Map<string, string>} */
const addresses = new Map();
const manager = new LoadingManager().setURLModifier((url) => addresses.get(url.normalize()) ?? url);
const ktx2 = new KTX2Loader(manager).setTranscoderPath(`${LIBS}basis/`);

/**
 * Loads a scene as the runtime would for a game.
 * @param {Shown} shown
 * @param {RenderSettings} render
 * @param {WebGLRenderer} renderer
 * @param {AbortSignal} [signal]
 */
export async function load({ file, sideFiles }, render, renderer, signal) {
  const folder = new URL('.', new URL(file, location.href)).href;
  for (const [uri, address] of Object.entries(sideFiles)) addresses.set((folder + uri).normalize(), address);
  const loader = new GLTFLoader(manager).setDRACOLoader(draco).setKTX2Loader(ktx2.detectSupport(renderer));
  const loaded = await loadLevel(/** @type {Level} */ ({ file, render }), location.href, { loader, signal });
  loaded.gltf.scene ??= new Group(); // a file may have none
  return loaded;
}
