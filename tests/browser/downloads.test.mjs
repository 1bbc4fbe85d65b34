// loadTiers on a made-up network and clock, with the real GLTFLoader.
import assert from 'node:assert/strict';
import { register } from 'node:module';
import { beforeEach, test } from 'node:test';
import { LoadingManager, PerspectiveCamera, Scene } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

// The runtime has no node_modules above it, so it borrows this folder's.
const hook = `export const resolve = (name, context, next) =>
  next(name, name.startsWith('three') ? { ...context, parentURL: ${JSON.stringify(import.meta.url)} } : context);`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);
const { loadTiers } = await import('../../meshbake/web/runtime/index.js');

const NAMES = ['basic', 'low', 'medium', 'high', 'ultra'];
const GLB = glb({ asset: { version: '2.0' }, scene: 0, scenes: [{}] });
const render = { materials: 'full', shadow_cascades: 0, draw_distance_scale: 1, pixel_ratio_cap: 1 };
const levels = NAMES.map((name) => ({ name, file: name, audit: { file_bytes: GLB.length }, render }));

function glb(json) {
  const header = new Uint32Array([0x46546c67, 2, 20 + 100 + 8 + 16, 100, 0x4e4f534a]);
  const binary = new Uint32Array([16, 0x004e4942, 0, 0, 0, 0]);
  const text = Buffer.from(JSON.stringify(json).padEnd(100));
  return Buffer.concat([Buffer.from(header.buffer), text, Buffer.from(binary.buffer)]);
}

const FAILURES = {
  'a 404': () => new Response('', { status: 404 }),
  'a network error': () => Promise.reject(new TypeError('Failed to fetch')),
  'a page in its place': () => new Response('<!doctype html><title>Not here</title>'),
  'an empty file': () => new Response(''),
  'a file that is cut off': () => new Response(GLB.subarray(0, -4)),
  'a connection that breaks': () => new Response(new ReadableStream({ pull: (body) => body.error(new Error('reset')) })),
};
const missing = FAILURES['a 404'];
const hang = ({ signal }) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

let answers, requests, stored, timers, now, skipped;
beforeEach(() => {
  answers = { manifest: () => Response.json({ version: 1, levels }) };
  requests = [];
  skipped = [];
  stored = null;
  timers = new Set();
  now = 0;
});
Object.defineProperty(globalThis, 'navigator', { value: { userAgent: '' } });
Object.defineProperty(globalThis, 'localStorage', { value: { getItem: () => stored, setItem: (_, it) => (stored = it) } });
Object.assign(globalThis, {
  location: new URL('https://game.invalid/'),
  document: {},
  devicePixelRatio: 1,
  ProgressEvent: Event,
  async fetch(address, init) {
    const url = new URL(address.url ?? address, globalThis.location);
    const request = { name: url.pathname.slice(1), search: url.search, signal: address.signal, ...init };
    requests.push(request);
    return answers[request.name]?.(request) ?? new Response(GLB);
  },
  setTimeout(run, ms) {
    const timer = { run, due: now + ms };
    timers.add(timer);
    return timer;
  },
  clearTimeout: (timer) => timers.delete(timer),
});

const fetched = () => requests.map(({ name }) => name).filter((name) => NAMES.includes(name));

async function settle() {
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
}

async function pass(seconds) {
  await settle();
  now += 1000 * seconds;
  for (const timer of [...timers]) if (timer.due <= now && timers.delete(timer)) timer.run();
  await settle();
}

/** On a GPU whose first guess is medium. */
function start(options) {
  let ratio = 1;
  const renderer = {
    shadowMap: {},
    getContext: () => ({ getParameter: () => 'Acme 9000' }),
    getPixelRatio: () => ratio,
    setPixelRatio: (value) => (ratio = value),
    render() {},
  };
  const onLevelSkipped = (error, level) => skipped.push(level.name);
  return loadTiers('manifest', { renderer, scene: new Scene(), camera: new PerspectiveCamera(), onLevelSkipped, ...options });
}

async function play(tiers, seconds, frameTime) {
  await settle();
  for (const end = now + 1000 * seconds; now < end; now += frameTime) tiers.render(now);
  await settle();
}

for (const [name, failure] of Object.entries(FAILURES)) {
  test(`after ${name}, the first level is the next lighter one`, async () => {
    answers.medium = failure;
    const tiers = await start();
    assert.deepEqual([tiers.level.name, tiers.automatic, skipped], ['low', true, ['medium']]);
    assert.equal(timers.size, 0);
  });
}

test('every level is tried, nearest first, and those outside the range last', async () => {
  for (const name of NAMES) answers[name] = missing;
  await assert.rejects(start(), /HTTP 404/);
  assert.deepEqual(fetched(), ['medium', 'low', 'high', 'basic', 'ultra']);
  requests = [];
  await assert.rejects(start({ highest: 'medium' }));
  assert.deepEqual(fetched(), ['medium', 'low', 'basic', 'high', 'ultra']);
});

test('a remembered level that fails has a stand-in, and is back when it loads again', async () => {
  await (await start()).setLevel('ultra');
  answers.ultra = missing;
  const tiers = await start();
  assert.deepEqual([tiers.level.name, tiers.automatic], ['high', false]);
  delete answers.ultra;
  assert.equal((await start()).level.name, 'ultra');
});

test('a calibration does not remember a stand-in', async () => {
  answers.medium = missing;
  const tiers = await start();
  const calibration = tiers.calibrate();
  await play(tiers, 10, 16);
  await calibration;
  delete answers.medium;
  assert.equal((await start()).level.name, 'medium');
});

test("a fault in the game's own callback is no reason to try another level", async () => {
  await assert.rejects(start({ onQualityChanged: () => null.name }), TypeError);
  assert.deepEqual(fetched(), ['medium']);
});

test('a step down passes over a level that fails, but not below the lowest', async () => {
  answers.low = missing;
  const bounded = await start({ lowest: 'low' });
  await play(bounded, 40, 100);
  await assert.rejects(bounded.calm(), /low cannot be fetched/);
  assert.deepEqual([bounded.level.name, bounded.queued], ['medium', true]);
  const tiers = await start();
  await play(tiers, 40, 100);
  assert.deepEqual([await tiers.calm(), tiers.level.name, skipped], [true, 'basic', ['low']]);
});

test('a choice that fails rejects, and is not remembered', async () => {
  answers.high = missing;
  const tiers = await start();
  await assert.rejects(tiers.setLevel('high'), /HTTP 404/);
  assert.deepEqual([tiers.level.name, tiers.automatic, stored], ['medium', true, null]);
});

for (const newer of ['low', 'medium', 'high']) {
  test(`choosing ${newer} cancels a download of high that hangs`, async () => {
    const tiers = await start();
    answers.high = hang;
    const older = tiers.setLevel('high');
    await settle();
    const { signal } = requests.at(-1);
    delete answers.high;
    assert.deepEqual(await Promise.all([older, tiers.setLevel(newer)]), [false, true]);
    assert.deepEqual([signal.aborted, tiers.level.name, JSON.parse(stored).chosen, skipped], [true, newer, newer, []]);
  });
}

test('a newer choice does not wait for a decoder, whose late result is not shown', async () => {
  const loader = new GLTFLoader();
  const tiers = await start({ loader });
  let finish;
  const slow = () => ({ name: 'slow', afterRoot: () => new Promise((resolve) => (finish = resolve)) });
  loader.register(slow);
  const older = tiers.setLevel('high');
  while (!finish) await settle();
  loader.unregister(slow);
  assert.deepEqual(await Promise.all([older, tiers.setLevel('low')]), [false, true]);
  finish();
  await settle();
  assert.equal(tiers.level.name, 'low');
});

for (const call of ['calibrate', 'calm']) {
  test(`a player who starts cancels the download of ${call}()`, async () => {
    answers.low = hang;
    const tiers = await start();
    if (call === 'calm') await play(tiers, 40, 100);
    const adapting = tiers[call]();
    await play(tiers, 10, 100);
    await Promise.all([tiers.stopCalibrating(), adapting]);
    assert.deepEqual([fetched(), requests.at(-1).signal.aborted, tiers.level.name], [['medium', 'low'], true, 'medium']);
  });
}

test('dispose cancels a download', async () => {
  answers.high = hang;
  const tiers = await start();
  const choice = tiers.setLevel('high');
  await settle();
  tiers.dispose();
  assert.deepEqual([await choice, requests.at(-1).signal.aborted, timers.size], [false, true, 0]);
});

test('a first level or a manifest that hangs is given up', async () => {
  answers.medium = hang;
  const starting = start();
  await pass(15);
  assert.deepEqual([(await starting).level.name, requests[1].signal.aborted], ['low', true]);
  answers.manifest = hang;
  await Promise.all([assert.rejects(start(), /manifest cannot be loaded: nothing came for 15 s/), pass(15)]);
});

test('a slow download goes on for as long as bytes come, and reports them', async () => {
  let body;
  answers.medium = () => new Response(new ReadableStream({ start: (controller) => (body = controller) }));
  const progress = [];
  const starting = start({ onProgress: ({ level, loaded, total }) => progress.push(`${level.name} ${loaded}/${total}`) });
  for (const from of [0, 50, 100]) {
    await pass(14);
    body.enqueue(GLB.subarray(from, from + 50));
  }
  body.close();
  assert.equal((await starting).level.name, 'medium');
  assert.deepEqual(progress, ['medium 0/144', 'medium 50/144', 'medium 100/144', 'medium 144/144']);
});

test("the game's loader still sets the address, headers and credentials, and its manager hears of the file", async () => {
  const heard = [];
  const manager = new LoadingManager(() => heard.push('done'), undefined, (url) => heard.push(url));
  manager.setURLModifier((url) => `${url}?v=2`);
  answers.medium = missing;
  await start({ loader: new GLTFLoader(manager).setRequestHeader({ Level: 'yes' }).setWithCredentials(true) });
  const { search, headers, credentials } = requests.at(-1);
  assert.deepEqual([search, headers, credentials], ['?v=2', { Level: 'yes' }, 'include']);
  assert.deepEqual(heard, ['https://game.invalid/medium', 'done', 'done']);
});
