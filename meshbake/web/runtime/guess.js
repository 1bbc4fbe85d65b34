/** @import { LevelName } from './manifest.js' */

/**
 * @typedef {object} Device
 * @property {string} gpu Its name, or an empty string.
 * @property {number} [memory] In GB. Only some browsers tell.
 * @property {number} [cores]
 */

// Matched against the name in lower case, without (R) and (TM).
const WEAK = [
  /swiftshader|llvmpipe|softpipe|lavapipe|software|basic render/,
  /mali-([2-4]\d\d|t\d|g(31|51|52|71|72)\b)/,
  /adreno ([2-5]\d\d|6[01]\d)/,
  /powervr (sgx|rogue)/,
  /intel.*\b(u?hd graphics|gma)/,
];
const STRONG = [
  /^(?!.*(tegra|geforce (mx|gt |\d{3}m))).*(nvidia|geforce|quadro)/,
  /radeon (rx (?!vega (\d|1[01])\b)|pro|r9|vii)/,
  /\barc (pro )?[ab]\d\d/,
  /apple m\d+ (pro|max|ultra)/,
];

/**
 * Where to start on a device that has not been measured.
 * @param {Device} device
 * @returns {LevelName}
 */
export function guessLevel({ gpu, memory, cores }) {
  const name = gpu.toLowerCase().replace(/\((r|tm)\)/g, '').replace(/\s+/g, ' ');
  const scarcest = Math.min(memory || Infinity, cores || Infinity);
  if (scarcest <= 2 || WEAK.some((pattern) => pattern.test(name))) return 'low';
  return scarcest > 4 && STRONG.some((pattern) => pattern.test(name)) ? 'high' : 'medium';
}
