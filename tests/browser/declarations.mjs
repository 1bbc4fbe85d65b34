// Holds meshbake/web/types to the runtime's JSDoc. With --write, brings it up to date.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const here = path.dirname(fileURLToPath(import.meta.url));
const [runtime, types] = ['runtime', 'types'].map((name) => path.join(here, '../../meshbake/web', name));

const { config } = ts.readConfigFile(path.join(here, 'tsconfig.json'), ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, here);
const emitting = { ...options, noEmit: false, declaration: true, emitDeclarationOnly: true, newLine: ts.NewLineKind.LineFeed };
const emitted = new Map();
ts.createProgram([path.join(runtime, 'index.js')], emitting).emit(undefined, (file, text) => emitted.set(path.basename(file), text));

// Only what a game can reach from the entry point.
const wanted = new Set(['index.d.ts']);
for (const name of wanted) {
  for (const { fileName } of ts.preProcessFile(emitted.get(name)).importedFiles) {
    if (fileName.startsWith('./')) wanted.add(fileName.slice(2).replace(/\.js$/, '.d.ts'));
  }
}

if (process.argv.includes('--write')) {
  fs.rmSync(types, { recursive: true, force: true });
  fs.mkdirSync(types);
  for (const name of wanted) fs.writeFileSync(path.join(types, name), emitted.get(name));
}
const stored = new Map(fs.readdirSync(types).map((name) => [name, fs.readFileSync(path.join(types, name), 'utf8')]));
const stale = [...new Set([...wanted, ...stored.keys()])].filter((name) => !wanted.has(name) || stored.get(name) !== emitted.get(name));
if (stale.length) {
  console.error(`Out of date: ${stale.join(', ')}. Run \`node tests/browser/declarations.mjs --write\`.`);
  process.exit(1);
}
