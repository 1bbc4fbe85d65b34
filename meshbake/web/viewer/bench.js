/** @import { Box3 } from 'three' */
import { PerspectiveCamera, Vector3 } from 'three';
import { describeDevice } from '../runtime/device.js';
import { Pane } from './pane.js';
import { fetchSetup } from './setup.js';

const CLIP_STEP = 1 / 60; // seconds in a frame, however long it took
const WARM_UP = 4; // frames

/**
 * Draws one file from each place on the path.
 * @param {number} index
 * @param {number} count
 */
export async function fly(index, count) {
  const { box, files } = await fetchSetup();
  const pane = new Pane(/** @type {HTMLCanvasElement} */ (document.querySelector('canvas')), box);
  const gltf = await pane.show(files[index]);
  pane.play(gltf.animations);
  const gl = pane.renderer.getContext();
  const pixel = new Uint8Array(4);

  /** @param {number} frame */
  async function draw(frame) {
    await new Promise(requestAnimationFrame);
    const counts = pane.draw(eyeAt(frame / count, box), frame * CLIP_STEP, 0);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel); // waits for the GPU, which would else run behind
    return counts;
  }

  // With culling off, every shader is compiled and every buffer uploaded before the clock starts.
  const culled = gltf.scene.getObjectsByProperty('frustumCulled', true);
  for (const object of culled) object.frustumCulled = false;
  await draw(0);
  for (const object of culled) object.frustumCulled = true;
  for (let i = 0; i < WARM_UP; i++) await draw(0);

  const frames = [];
  let last = performance.now();
  for (let frame = 0; frame < count; frame++) {
    const counts = await draw(frame);
    const now = performance.now();
    frames.push({ ...counts, milliseconds: now - last });
    last = now;
  }
  if (gl.isContextLost()) throw new Error('the GPU gave up on it');
  return { gpu: describeDevice(pane.renderer).gpu, frames };
}

/**
 * Two turns around the centre: from an overview down into the scene, and out again.
 * @param {number} share Of the path, from 0 to 1.
 * @param {Box3} box
 */
function eyeAt(share, box) {
  const centre = box.getCenter(new Vector3());
  const size = box.getSize(new Vector3());
  const angle = 0.6 + 4 * Math.PI * share;
  const farness = (1 + Math.cos(2 * Math.PI * share)) / 2;
  const inside = new Vector3(Math.sin(angle), 0, Math.cos(angle)).multiply(size).multiplyScalar(0.3);
  const overview = new Vector3(Math.sin(angle), 0.6, Math.cos(angle)).multiplyScalar(1.3 * size.length());
  const eye = new PerspectiveCamera();
  eye.near = size.length() / 500;
  eye.position.lerpVectors(inside, overview, farness ** 2).add(centre);
  eye.lookAt(centre);
  return eye;
}
