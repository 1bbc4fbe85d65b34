// Runs page.js in the Chromium named by the first argument. The page reaches this folder and nothing else.
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { serve } from './serve.mjs';

const PAGE = `<!doctype html><script type="importmap">{"imports":{
  "three":"/node_modules/three/build/three.module.js","three/addons/":"/node_modules/three/examples/jsm/"}}</script>
  <script type="module" src="/page.js"></script>`;

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-background-networking'],
});
const page = await browser.newPage();
await page.route('http://localhost/**', (route) => {
  const { pathname } = new URL(route.request().url());
  if (!/\.(js|wasm)$/.test(pathname)) return route.fulfill({ contentType: 'text/html', body: PAGE });
  return route.fulfill({ path: fileURLToPath(new URL(`.${pathname}`, import.meta.url)) });
});
await page.goto('http://localhost/');
await page.waitForFunction('window.judge');
await serve((job) => page.evaluate((j) => window.judge(j), job));
await browser.close();
