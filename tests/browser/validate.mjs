// The Khronos validator: {glb: base64} or {path} in, {error code: where and what} out.
import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import validator from 'gltf-validator';
import { serve } from './serve.mjs';

const ERROR = 0;

await serve(async ({ glb, path }) => {
  const bytes = path ? fs.readFileSync(path) : Buffer.from(glb, 'base64');
  const { issues } = await validator.validateBytes(new Uint8Array(bytes), {
    maxIssues: 0,
    externalResourceFunction: async (uri) =>
      new Uint8Array(fs.readFileSync(resolve(dirname(path), decodeURIComponent(uri)))),
  });
  const errors = issues.messages.filter((message) => message.severity === ERROR);
  return Object.fromEntries(errors.map(({ code, pointer, message }) => [code, `${pointer}: ${message}`]));
});
