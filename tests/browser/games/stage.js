// What the two games share: where their level is, and how they tell the test what became of it.
import { Vector3 } from 'three';

export const LEVEL = `${new URLSearchParams(location.search).get('from')}/level.glb`;
export const EYE = [0, 9, 14];
export const RENDERER = { antialias: false, preserveDrawingBuffer: true };

function describe(object) {
  return {
    name: object.name,
    place: object.getWorldPosition(new Vector3()).toArray(),
    matrix: object.matrix.toArray(),
    userData: object.userData,
    material: object.material?.name,
    corners: object.geometry?.index.count,
  };
}

/** Draws a frame. `found` holds lists of the objects that the game works with. */
export function finish(renderer, scene, camera, found) {
  renderer.render(scene, camera);
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * gl.drawingBufferWidth * gl.drawingBufferHeight);
  gl.readPixels(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  window.outcome = {
    found: Object.fromEntries(Object.entries(found).map(([role, objects]) => [role, objects.map(describe)])),
    draws: renderer.info.render.calls,
    pixels: [...pixels],
  };
}

export function crash(error) {
  window.outcome ??= { error: String(error) };
}
