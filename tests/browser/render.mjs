// Renders in the Chromium named by the first argument, with the engine whose package the second names.
// The page reaches this folder and nothing else.
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { serve } from './serve.mjs';

const engine = process.argv[3];
const three = `/node_modules/${engine}`;
const PAGE = engine.startsWith('three')
  ? `<!doctype html><script type="importmap">{"imports":{
    "three":"${three}/build/three.module.js","three/addons/":"${three}/examples/jsm/"}}</script>
    <script type="module" src="/page.js"></script>`
  : '<!doctype html><body><script type="module" src="/engines/page.js"></script>';

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-background-networking'],
});
const page = await browser.newPage();
await page.route('http://localhost/**', (route) => {
  const { pathname } = new URL(route.request().url());
  if (!/\.([cm]?js|wasm)$/.test(pathname)) return route.fulfill({ contentType: 'text/html', body: PAGE });
  const contentType = pathname.endsWith('js') ? 'text/javascript' : 'application/wasm';
  return route.fulfill({ contentType, path: fileURLToPath(new URL(`.${pathname}`, import.meta.url)) });
});
await page.goto(`http://localhost/?${engine}`);
await page.waitForFunction('window.judge');
await serve((job) => page.evaluate((j) => window.judge(j), job));
await browser.close();
