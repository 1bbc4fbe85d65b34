// The meshopt and Draco decoders that ship with three.js. Bytes go in and out as base64.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { serve } from './serve.mjs';

const shipped = (name) => fs.readFileSync(new URL(import.meta.resolve(`three/addons/libs/draco/gltf/${name}`)));
const load = new Function('require', '__dirname', `${shipped('draco_wasm_wrapper.js')}; return DracoDecoderModule`);
const draco = await load(createRequire(import.meta.url), '.')({ wasmBinary: shipped('draco_decoder.wasm') });
await MeshoptDecoder.ready;
const TYPES = { 5120: 'INT8', 5121: 'UINT8', 5122: 'INT16', 5123: 'UINT16', 5125: 'UINT32', 5126: 'FLOAT32' };

function meshopt(bytes, { count, byteStride, mode, filter }) {
  const target = Buffer.alloc(count * byteStride);
  MeshoptDecoder.decodeGltfBuffer(target, count, byteStride, bytes, mode, filter);
  return { view: target.toString('base64') };
}

function filled(length, fill) {
  const at = draco._malloc(length);
  if (!fill(length, at)) throw new Error('Draco cannot give the data in this type');
  const text = Buffer.from(draco.HEAPU8.buffer, at, length).toString('base64');
  draco._free(at);
  return text;
}

function dracoMesh(bytes, attributes) {
  const [decoder, mesh] = [new draco.Decoder(), new draco.Mesh()];
  const status = decoder.DecodeArrayToMesh(bytes, bytes.length, mesh);
  if (!status.ok()) throw new Error(status.error_msg());
  const found = { indices: filled(12 * mesh.num_faces(), (...to) => decoder.GetTrianglesUInt32Array(mesh, ...to)) };
  for (const [name, { id, componentType, size }] of Object.entries(attributes)) {
    const from = [mesh, decoder.GetAttributeByUniqueId(mesh, id), draco[`DT_${TYPES[componentType]}`]];
    found[name] = filled(size * mesh.num_points(), (...to) => decoder.GetAttributeDataArrayForAllPoints(...from, ...to));
  }
  [decoder, mesh].forEach((object) => draco.destroy(object));
  return found;
}

await serve(async ({ data, layout, attributes }) =>
  layout ? meshopt(Buffer.from(data, 'base64'), layout) : dracoMesh(Buffer.from(data, 'base64'), attributes));
