import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { askedLevel, automaticLevel, automaticRange } from '../../meshbake/web/runtime/choice.js';
import { guessLevel } from '../../meshbake/web/runtime/guess.js';
import { Memory } from '../../meshbake/web/runtime/memory.js';

const DAY = 24 * 3600 * 1000;
const RTX = 'ANGLE (NVIDIA, NVIDIA GeForce RTX 3060 (0x00002503) Direct3D11 vs_5_0 ps_5_0, D3D11)';
const GPUS = {
  low: [
    'ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero) (0x0000C0DE)), SwiftShader driver)',
    'llvmpipe (LLVM 15.0.7, 256 bits)',
    'ANGLE (Microsoft, Microsoft Basic Render Driver Direct3D11 vs_5_0 ps_5_0, D3D11)',
    'Mali-400 MP', 'Mali-T860', 'Mali-G52 MC2', 'Adreno (TM) 506', 'Adreno (TM) 610', 'PowerVR Rogue GE8320',
    'ANGLE (Intel, Intel(R) UHD Graphics 620 Direct3D11 vs_5_0 ps_5_0, D3D11)', 'Mesa Intel(R) HD Graphics 520',
  ],
  medium: [
    '', 'WebKit WebGL', 'Apple GPU', 'Mali-G710', 'Mali-G720-Immortalis MC12', 'Adreno (TM) 740', 'NVIDIA Tegra X1',
    'ANGLE (Apple, ANGLE Metal Renderer: Apple M1, Unspecified Version)', 'Intel(R) Iris(R) Xe Graphics',
    'Intel(R) Arc(TM) Graphics', 'AMD Radeon(TM) Graphics', 'AMD Radeon(TM) RX Vega 10 Graphics', 'AMD Radeon 780M',
    'ANGLE (NVIDIA, NVIDIA GeForce MX150 Direct3D11 vs_5_0 ps_5_0, D3D11)',
  ],
  high: [
    RTX, 'GeForce GTX 980/PCIe/SSE2', 'NVIDIA A10G', 'AMD Radeon RX 6800 XT', 'Radeon (TM) RX 480 Graphics',
    'Radeon RX Vega 64', 'AMD Radeon Pro 5500M', 'Intel(R) Arc(TM) A770 Graphics', 'Apple M2 Max',
  ],
};
const levels = (...names) => names.map((name) => ({ name }));

for (const [level, names] of Object.entries(GPUS)) {
  test(`the GPUs that start at ${level}`, () => {
    assert.deepEqual(names.filter((gpu) => guessLevel({ gpu, memory: 8, cores: 8 }) !== level), []);
  });
}

test('little memory or few cores lower the guess, and silence about them does not', () => {
  const devices = [{}, { memory: 4 }, { cores: 4 }, { memory: 2 }, { cores: 2 }];
  assert.deepEqual(devices.map((more) => guessLevel({ gpu: RTX, ...more })), ['high', 'medium', 'medium', 'low', 'low']);
});

test('the guess and the remembered level keep to the levels that exist and are allowed', () => {
  const start = (list, options, gpu, measured) =>
    list[automaticLevel(list, automaticRange(list, options), { gpu }, measured)].name;
  const all = levels('basic', 'low', 'medium', 'high', 'ultra');
  assert.equal(start(all, { highest: 'medium' }, RTX), 'medium');
  assert.equal(start(all, { lowest: 'medium' }, 'Mali-400'), 'medium');
  assert.equal(start(all, {}, RTX, 'basic'), 'basic');
  assert.equal(start(all, { lowest: 'low' }, RTX, 'basic'), 'low');
  assert.equal(start(levels('low', 'ultra'), {}, RTX), 'low');
  assert.equal(start(levels('high', 'ultra'), {}, 'Mali-400'), 'high');
  assert.throws(() => automaticRange(all, { lowest: 'lo' }), /`lowest` is "lo", which is no level/);
});

test('the address beats the game, which beats the player', () => {
  assert.equal(askedLevel('?a=1&quality=Ultra', 'low', 'high'), 'ultra');
  assert.equal(askedLevel('?quality=shiny', 'low', 'high'), 'low');
  assert.equal(askedLevel('', undefined, 'high'), 'high');
  assert.equal(askedLevel('?quality=auto', 'low', 'high'), undefined);
});

beforeEach(() => {
  const items = new Map();
  const value = { getItem: (key) => items.get(key) ?? null, setItem: (key, text) => items.set(key, text) };
  Object.defineProperty(globalThis, 'localStorage', { value, configurable: true });
});

test('a measured level is remembered for seven days, on that GPU alone', (t) => {
  let now = 100 * DAY;
  t.mock.method(Date, 'now', () => now);
  new Memory('key', RTX).rememberMeasured('low');
  const after = (days, gpu) => ((now = (100 + days) * DAY), new Memory('key', gpu).measured);
  assert.deepEqual([after(6.9, RTX), after(7.1, RTX), after(-1, RTX), after(1, 'Mali-400')], ['low', ...Array(3)]);
});

test('damaged storage is as none', () => {
  for (const text of ['{', 'null', '7', '{"level":"shiny","chosen":[]}']) {
    localStorage.setItem('key', text);
    const memory = new Memory('key', RTX);
    assert.deepEqual([memory.measured, memory.chosen], [undefined, undefined]);
    memory.rememberMeasured('low');
    assert.equal(memory.measured, 'low');
  }
});
