export { applyFlags } from './flags.js';
export { partFinder } from './parts.js';
export { loadTiers } from './tiers.js';
export { worldTriangles } from './triangles.js';

/** @typedef {import('./manifest.js').Level} Level */
/** @typedef {import('./manifest.js').LevelName} LevelName */
/** @typedef {import('./options.js').LevelProgress} LevelProgress */
/** @typedef {import('./parts.js').Part} Part */
/** @typedef {import('./parts.js').PartMap} PartMap */
/** @typedef {import('./options.js').QualityChange} QualityChange */
/** @typedef {import('./options.js').TiersOptions} TiersOptions */
/** @typedef {import('./tiers.js').Tiers} Tiers */
