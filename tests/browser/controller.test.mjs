import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Controller } from '../../meshbake/web/runtime/controller.js';
import { byLevel, byPixels, fps, Game, seeded } from './simulation.mjs';

const near = (value, wanted, within) => assert.ok(Math.abs(value - wanted) <= within, `${value} is not ${wanted}`);
const outcomes = (game) => game.log.map(({ outcome }) => outcome);
const rises = ({ log }) => log.filter((change, i) => change.scale > (log[i - 1]?.scale ?? 1));
const between = (times) => times.slice(1).map((time, i) => time - times[i]);

/** A fast device, but for a frame of `ms` after each `every` ms. */
function hitching(ms, every) {
  let next = every;
  return ({ time }) => {
    if (time < next) return 5;
    next = time + ms + every;
    return ms;
  };
}

test('calibration takes five seconds on a device that is fast enough', () => {
  const game = new Game(fps(52)).calibrate();
  assert.deepEqual(outcomes(game), ['calibrated']);
  near(game.seconds, 5, 0.2);
  assert.equal(game.skipped, 0);
});

test('calibration steps down under 50 frames a second, and measures again', () => {
  const game = new Game(byLevel(90, 53, 47, 20)).calibrate();
  assert.deepEqual(outcomes(game), ['step-down', 'step-down', 'calibrated']);
  assert.equal(game.level, 1);
  near(game.seconds, 15, 0.7);
  assert.equal(game.scale, 1);
});

test('calibration skips the first two seconds, and no more', () => {
  const slowUntil = (end) => new Game(({ seconds }) => (seconds < end ? 100 : 5)).calibrate().level;
  assert.deepEqual([slowUntil(1.9), slowUntil(3)], [3, 2]);
});

test('calibration goes by the mean of its samples', () => {
  assert.equal(new Game(({ seconds }) => (seconds > 3 && seconds < 4 ? 25 : 5)).calibrate().level, 3);
});

test('calibration ends at the lowest level', () => {
  const game = new Game(fps(10)).calibrate();
  assert.deepEqual([game.level, outcomes(game).at(-1)], [0, 'calibrated']);
});

test('the target rate moves the threshold', () => {
  const level = (targetFps) => new Game(byLevel(140, 90, 28, 22), { targetFps, hz: 144 }).calibrate().level;
  assert.deepEqual([30, 60, 120].map(level), [2, 1, 0]);
});

test('a target above the rate of the screen costs no quality', () => {
  const game = new Game(fps(200), { targetFps: 120 }).calibrate().play(60);
  assert.deepEqual(outcomes(game), ['calibrated']);
});

test('in play the resolution drops 10% after each three slow seconds, and at the floor a level is queued', () => {
  const game = new Game(fps(20)).play(19);
  assert.deepEqual(game.log.map(({ scale }) => +scale.toFixed(4)), [0.9, 0.81, 0.729, 0.6561, 0.6]);
  for (const wait of between(game.log.map(({ at }) => at))) near(wait, 3, 0.2);
  assert.equal(game.controller.queued, false);
  game.play(60);
  assert.deepEqual([game.controller.queued, game.log.length], [true, 5]);
  game.calm();
  assert.deepEqual([game.level, game.scale, game.controller.queued], [2, 1, false]);
});

test('the floor is an option, and nothing is queued on the lowest level', () => {
  const game = new Game(fps(20), { level: 0, minScale: 0.85 }).play(60);
  assert.deepEqual([game.scale, game.controller.queued], [0.85, false]);
});

test('with nothing left to give up, no frame is skipped', () => {
  const game = new Game(fps(40)).play(60);
  const { skipped } = game;
  assert.equal(game.play(600).skipped, skipped);
});

test('a slow second now and then changes nothing', () => {
  assert.deepEqual(new Game(({ seconds }) => (seconds % 4 < 1 ? 50 : 5)).play(120).log, []);
});

test('the resolution rises 6% after each eight fast seconds, and the queued level is dropped', () => {
  const game = new Game(fps(20)).play(30);
  assert.ok(game.controller.queued);
  game.cost = fps(100);
  game.play(120);
  near(rises(game)[0].at, 38.5, 1);
  near(rises(game)[0].scale, 0.6 * 1.06, 1e-9);
  for (const wait of between(rises(game).map(({ at }) => at))) near(wait, 8, 0.2);
  assert.deepEqual([game.scale, game.controller.queued], [1, false]);
});

for (const [ms, every] of [[200, 1000], [120, 900], [300, 200], [5000, 500]]) {
  test(`hitches of ${ms} ms every ${every} ms cost no quality`, () => {
    assert.deepEqual(outcomes(new Game(hitching(ms, every)).calibrate().play(120)), ['calibrated']);
  });
}

test('a steady stutter does', () => {
  assert.ok(new Game(hitching(100, 150)).play(20).scale < 1);
});

test('a run of long frames in the middle of a calibration does not count', () => {
  const game = new Game(({ seconds }) => (seconds > 3 && seconds < 6 ? 400 : 5)).calibrate();
  assert.deepEqual(outcomes(game), ['calibrated']);
});

test('a device whose every frame is a gap still steps down', () => {
  assert.equal(new Game(byLevel(90, 90, 3, 1)).calibrate().level, 1);
  assert.equal(outcomes(new Game(fps(2)).calibrate()).at(-1), 'calibrated');
  assert.ok(new Game(fps(2)).play(60).controller.queued);
});

test('a hidden tab does not count, however it is throttled', () => {
  const game = new Game(fps(100)).play(4);
  game.hidden = true;
  for (game.hz of [1, 10, 40]) game.play(60);
  Object.assign(game, { hidden: false, hz: 60 }).play(20);
  assert.deepEqual([game.log, game.skipped], [[], 0]);
});

test('a covered window, which gets a frame a second without being hidden, does not count', () => {
  const game = new Game(fps(100), { hz: 1 }).calibrate();
  assert.deepEqual(game.log, []);
  Object.assign(game, { hz: 60 }).play(10);
  assert.deepEqual(outcomes(game), ['calibrated']);
  Object.assign(game, { cost: fps(40) }).play(5);
  assert.equal(game.scale, 0.9);
});

test('a clock that stands still or jumps back is no frame', () => {
  const controller = new Controller({});
  for (let time = 0; time < 20000; time += 40) for (const again of [time, time, time]) controller.frame(again);
  assert.ok(controller.scale < 1);
  const { scale } = controller;
  for (const time of [NaN, 0, -5, Infinity]) controller.frame(time);
  assert.equal(controller.scale, scale);
});

for (const hz of [30, 48, 50, 60, 75, 120, 144]) {
  test(`a fast device on a ${hz} Hz screen keeps its level and resolution`, () => {
    const game = new Game(fps(200), { hz }).calibrate().play(300);
    assert.deepEqual(outcomes(game), ['calibrated']);
    assert.ok(game.skipped <= 6);
  });

  test(`a slow device on a ${hz} Hz screen steps down as far as it must`, () => {
    assert.equal(new Game(byLevel(200, 70, 20, 12), { hz }).calibrate().level, 1);
  });

  test(`the resolution recovers on a ${hz} Hz screen`, () => {
    const game = new Game(fps(15), { hz }).play(12);
    assert.ok(game.scale < 0.8);
    assert.equal(Object.assign(game, { cost: fps(200) }).play(120).scale, 1);
  });
}

test('a GPU that misses every other refresh at 60 Hz is not taken for a 30 Hz screen', () => {
  assert.equal(new Game(byLevel(90, 90, 90, 55), { buffered: false }).calibrate().level, 2);
});

test('uneven timestamps on a 30 Hz screen cost no quality', () => {
  for (let seed = 1; seed <= 50; seed++) {
    const [controller, random] = [new Controller({}), seeded(seed * 7919)];
    for (let frame = 0; frame < 900; frame++) controller.frame((frame * 1000) / 30 + 8 * random());
    assert.equal(controller.scale, 1);
  }
});

test('70 frames a second are enough on a 144 Hz screen, and 45 are not', () => {
  assert.equal(new Game(byLevel(144, 144, 70, 45), { hz: 144 }).calibrate().level, 2);
});

test('a battery saver costs no quality, and the target holds again once it is off', () => {
  const game = new Game(byPixels(100)).play(10);
  assert.deepEqual(Object.assign(game, { hz: 30 }).play(120).log, []);
  Object.assign(game, { hz: 60, cost: byPixels(40) }).play(30);
  assert.ok(1000 / game.cost(game) >= 50);
});

test('a phone that gets hot gives up pixels, and has them back when it cools', () => {
  const heat = (seconds) => Math.max(0, Math.min(seconds / 120, 1, (600 - seconds) / 120));
  const game = new Game((now) => byPixels(75 - 45 * heat(now.seconds))(now)).play(400);
  assert.ok(1000 / game.cost(game) >= 50 && game.scale > 0.65);
  assert.deepEqual([game.play(300).scale, game.controller.queued], [1, false]);
});

// Without a spare buffer, 59 frames a second show as 30: there is no rate between fast and slow to settle on.
const onTheEdge = () => new Game(byPixels(50), { buffered: false });

test('a step up that does not hold is retried after a wait that doubles', () => {
  const game = onTheEdge().play(3600);
  const waits = game.log.slice(2).flatMap((fall, i, log) => (i % 2 || !log[i + 1] ? [] : log[i + 1].at - fall.at));
  assert.ok(waits.length >= 6 && game.log.length <= 20);
  waits.slice(1).forEach((wait, i) => near(wait / waits[i], 2, 0.15));
  assert.deepEqual([game.scale, game.controller.queued], [0.9, false]);
});

test('that wait does not hold back the recovery from a heavy scene', () => {
  const game = onTheEdge().play(1200);
  Object.assign(game, { cost: fps(20) }).play(15);
  assert.ok(game.scale < 0.7);
  assert.equal(Object.assign(game, { cost: byPixels(50) }).play(90).scale, 0.9);
});

test('no device pumps, however close to an edge and however noisy', () => {
  for (const [hz, buffered] of [[60, true], [60, false], [144, false], [30, true]]) {
    for (let rate = 16; rate <= 66; rate++) {
      const random = seeded(rate * 7919);
      const cost = (now) => byPixels(rate * 1.4 ** (3 - now.level))(now) * (0.85 + 0.3 * random());
      const game = new Game(cost, { hz, buffered }).calibrate();
      for (let minute = 0; minute < 30; minute++) game.play(60).calm();
      // Noise brings a rare slow spell. Once settled, that may cost a step down in five minutes.
      const falls = game.log.filter(({ at, scale }, i) => at > 900 && scale < game.log[i - 1].scale).length;
      assert.ok(falls <= 3, `${falls} steps down in 15 minutes at ${rate} fps and ${hz} Hz, buffered: ${buffered}`);
    }
  }
});

test('heavy scenes that come and go do not add up to a long wait', () => {
  const game = new Game(({ seconds }) => (seconds % 120 < 10 ? 50 : 5));
  for (let round = 0; round < 15; round++) assert.equal(game.play(119.9).scale, 1);
  assert.ok(game.log.length > 60);
});
