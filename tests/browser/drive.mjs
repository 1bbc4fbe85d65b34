// Drives a page in the Chromium named by the first argument: see support/site.py.
// The page reaches the folder that it is given, and this folder's node_modules, and nothing else.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { serve } from './serve.mjs';

const ORIGIN = 'http://localhost';
const PATIENCE = 180_000; // ms; only so that a fault cannot hang the tests
const here = path.dirname(fileURLToPath(import.meta.url));
const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-background-networking'],
});
let page, requests, complaints;

const actions = {
  /** A visitor who has never been here. `script` runs before those of each page. */
  async start({ folder, script, width, height, pixelRatio }) {
    await page?.context().close();
    page = await (await browser.newContext({ viewport: { width, height }, deviceScaleFactor: pixelRatio })).newPage();
    page.setDefaultTimeout(PATIENCE);
    complaints = [];
    page.on('pageerror', (error) => complaints.push(String(error)));
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && complaints.push(message.text()));
    await page.addInitScript(script);
    await page.route(/^https?:/, (route) => {
      const url = new URL(route.request().url());
      const name = decodeURIComponent(url.pathname);
      const file = path.join(name.startsWith('/node_modules/') ? here : folder, name);
      requests.push(name);
      return route.fulfill(url.origin === ORIGIN && fs.existsSync(file) ? { path: file } : { status: 404 });
    });
  },
  async open({ address }) {
    requests = [];
    await page.goto(`${ORIGIN}/${address}`);
  },
  run: ({ body, given }) => page.evaluate(`(async (given) => {${body}})(${JSON.stringify(given)})`),
};

await serve(async ({ action, ...details }) => {
  const late = new Promise((_, reject) => setTimeout(reject, PATIENCE, `no answer: ${complaints}`).unref());
  const value = await Promise.race([actions[action](details), late]);
  return { value: value ?? null, requests, complaints };
});
await browser.close();
