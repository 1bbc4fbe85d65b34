/** @import { Device } from './guess.js' */
/** @import { Level, LevelName } from './manifest.js' */
import { guessLevel } from './guess.js';
import { atLeast, atMost, isLevelName, requireLevelName } from './manifest.js';

/**
 * The level that someone asked for, if any: in the address, by the game, or by the player on an earlier visit.
 * @param {string} query As in `location.search`.
 * @param {LevelName | undefined} byGame
 * @param {LevelName | undefined} byPlayer
 */
export function askedLevel(query, byGame, byPlayer) {
  const otherwise = byGame ? requireLevelName(byGame, '`level`') : byPlayer;
  const inAddress = new URLSearchParams(query).get('quality')?.toLowerCase();
  if (inAddress === 'auto') return undefined;
  return isLevelName(inAddress) ? inAddress : otherwise; // a mistyped address must not stop the game
}

/**
 * The indices between which a level may be chosen unasked.
 * @param {Level[]} levels
 * @param {{ lowest?: LevelName, highest?: LevelName }} options
 */
export function automaticRange(levels, { lowest = 'basic', highest = 'ultra' }) {
  const top = atMost(levels, requireLevelName(highest, '`highest`'));
  return { lowest: Math.min(top, atLeast(levels, requireLevelName(lowest, '`lowest`'))), highest: top };
}

/**
 * @param {Level[]} levels
 * @param {{ lowest: number, highest: number }} range
 * @param {Device} device
 * @param {LevelName} [measured]
 */
export function automaticLevel(levels, { lowest, highest }, device, measured) {
  return Math.max(lowest, Math.min(highest, atMost(levels, measured ?? guessLevel(device))));
}

/**
 * Every index, in the order in which to try them: the wanted one, then the nearest, and of two as near the lighter.
 * Those outside the range come last.
 * @param {Level[]} levels
 * @param {{ lowest: number, highest: number }} range
 * @param {number} wanted
 */
export function nearestFirst(levels, { lowest, highest }, wanted) {
  /** @param {number} index */
  const distance = (index) => {
    const isAllowed = index === wanted || (index >= lowest && index <= highest);
    return Math.abs(index - wanted) + (isAllowed ? 0 : levels.length);
  };
  return [...levels.keys()].sort((a, b) => distance(a) - distance(b) || a - b);
}
