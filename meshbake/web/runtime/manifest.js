import { refuseLater } from './files.js';

/** @typedef {'basic' | 'low' | 'medium' | 'high' | 'ultra'} LevelName */

/**
 * @typedef {object} RenderSettings
 * @property {'lite' | 'full'} materials
 * @property {number} shadow_cascades 0 for no shadows.
 * @property {number} shadow_map_size
 * @property {number} shadow_distance
 * @property {number} shadow_reuse_frames A shadow map is drawn once in so many frames.
 * @property {number} draw_distance_scale
 * @property {number} pixel_ratio_cap
 * @property {boolean} post_processing
 * @property {boolean} environment_reflections
 */

/**
 * @typedef {object} Level
 * @property {LevelName} name
 * @property {string} file
 * @property {string} [parts]
 * @property {Record<string, number>} audit
 * @property {RenderSettings} render
 */

const VERSION = 1;
const NAMES = ['basic', 'low', 'medium', 'high', 'ultra'];

/**
 * @param {unknown} name
 * @returns {name is LevelName}
 */
export function isLevelName(name) {
  return NAMES.some((known) => known === name);
}

/**
 * @param {string} name
 * @param {string} what The option or call that was given it.
 * @returns {LevelName}
 */
export function requireLevelName(name, what) {
  if (isLevelName(name)) return name;
  throw new Error(`meshbake: ${what} is "${name}", which is no level. The levels are ${NAMES.join(', ')}.`);
}

/**
 * The index of that level. If the project has none of that name, of the next below it, else of the lowest.
 * @param {Level[]} levels
 * @param {LevelName} name
 */
export function atMost(levels, name) {
  return Math.max(0, levels.filter((level) => NAMES.indexOf(level.name) <= NAMES.indexOf(name)).length - 1);
}

/**
 * The same, upwards.
 * @param {Level[]} levels
 * @param {LevelName} name
 */
export function atLeast(levels, name) {
  return Math.min(levels.length - 1, levels.filter((level) => NAMES.indexOf(level.name) < NAMES.indexOf(name)).length);
}

/**
 * @param {any} manifest
 * @param {string} url
 * @returns {Level[]} From lowest to highest.
 */
export function levelsOf(manifest, url) {
  refuseLater(manifest?.version, VERSION, url);
  /** @param {string} fault */
  const refusal = (fault) => new Error(`meshbake: ${url} ${fault}. Write it again with \`meshbake tiers\`.`);
  const levels = manifest?.levels;
  if (manifest?.version !== VERSION || !Array.isArray(levels) || !levels.length) throw refusal('is no tiers manifest');
  levels.forEach((level, i) => {
    const field = badField(level, levels[i - 1]);
    if (field) throw refusal(`has a bad levels[${i}].${field}`);
  });
  return levels;
}

/**
 * @param {any} level
 * @param {Level | undefined} below
 */
function badField(level, below) {
  const render = level?.render;
  /** @type {(field: string, least: number) => boolean} */
  const from = (field, least) => Number.isFinite(render?.[field]) && render[field] >= least;
  const shadowless = render?.shadow_cascades === 0;
  const sound = {
    name: NAMES.indexOf(level?.name) > NAMES.indexOf(below?.name ?? ''),
    file: typeof level?.file === 'string',
    parts: typeof (level?.parts ?? '') === 'string',
    'render.materials': ['lite', 'full'].includes(render?.materials),
    'render.shadow_cascades': Number.isInteger(render?.shadow_cascades) && from('shadow_cascades', 0),
    'render.shadow_map_size': shadowless || from('shadow_map_size', 1),
    'render.shadow_distance': shadowless || from('shadow_distance', Number.MIN_VALUE),
    'render.shadow_reuse_frames': shadowless || from('shadow_reuse_frames', 1),
    'render.draw_distance_scale': from('draw_distance_scale', Number.MIN_VALUE),
    'render.pixel_ratio_cap': from('pixel_ratio_cap', Number.MIN_VALUE),
  };
  return Object.entries(sound).find(([, isSound]) => !isSound)?.[0];
}
