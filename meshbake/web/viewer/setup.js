/** @import { RenderSettings } from '../runtime/manifest.js' */
import { Box3, Vector3 } from 'three';
import { fetchJson } from '../runtime/files.js';

/**
 * @typedef {object} Shown One scene that the server has.
 * @property {string} name
 * @property {string} file Its address.
 * @property {Record<string, string>} sideFiles The address for each URI in it.
 * @property {string} size Its file size and GPU memory, in words.
 * @property {string} [level]
 * @property {RenderSettings} [render]
 * @property {string} [explanation] The address of what a click can tell.
 */

/** @returns {Promise<{ box: Box3, source: Shown, bakes: Shown[], files: Shown[] }>} `files` is the benchmark's. */
export async function fetchSetup() {
  const { json } = await fetchJson('/setup.json');
  return { ...json, box: new Box3(new Vector3(...json.box[0]), new Vector3(...json.box[1])) };
}
