/** @import { Intersection, Mesh, MeshStandardMaterial, Object3D, Vector2 } from 'three' */
/** @import { Pane } from './pane.js' */
import { MeshBasicMaterial, Raycaster, WebGLRenderTarget } from 'three';

const SLICE = 0.002; // of a hit's depth, before and behind it
const CLEAR = 5; // alpha of 255, up to which nothing is seen

const probe = new MeshBasicMaterial({ fog: false });

/**
 * The nearest thing that shows at a point of the canvas.
 * @param {Pane} pane
 * @param {Object3D} root
 * @param {Vector2} point From -1 to 1 across the canvas.
 */
export function pick(pane, root, point) {
  const raycaster = new Raycaster();
  raycaster.setFromCamera(point, pane.camera);
  raycaster.params.Line.threshold = raycaster.params.Points.threshold = pane.camera.near / 2;
  return raycaster.intersectObject(root).find((hit) => !isClear(pane, hit, point));
}

/**
 * Draws the one pixel, since only the GPU can read every kind of texture as the picture does.
 * @param {Pane} pane
 * @param {Intersection} hit
 * @param {Vector2} point
 */
function isClear(pane, hit, point) {
  const object = /** @type {Mesh} */ (hit.object);
  const { map, opacity, alphaTest, transparent, vertexColors, side } = /** @type {MeshStandardMaterial} */ (
    object.material
  );
  if (!object.isMesh || !(alphaTest || transparent)) return false;
  Object.assign(probe, { map, opacity, alphaTest, transparent, vertexColors, side, needsUpdate: true });

  const { renderer } = pane;
  const target = new WebGLRenderTarget(1, 1);
  const pixel = new Uint8Array(4);
  renderer.setRenderTarget(target);
  renderer.setClearAlpha(0);
  renderer.clear();
  pane.drawAlone(object, probe, cameraAround(pane, hit, point));
  renderer.readRenderTargetPixels(target, 0, 0, 1, 1, pixel);
  renderer.setRenderTarget(null);
  renderer.setClearAlpha(1);
  target.dispose();
  return pixel[3] <= CLEAR;
}

/**
 * It sees one pixel, and only at the depth of the hit: a merged draw may have other leaves behind this one.
 * @param {Pane} pane
 * @param {Intersection} hit
 * @param {Vector2} point
 */
function cameraAround(pane, hit, point) {
  const { width, height } = pane.renderer.domElement;
  const depth = -hit.point.clone().applyMatrix4(pane.camera.matrixWorldInverse).z;
  const camera = pane.camera.clone();
  camera.near = depth * (1 - SLICE);
  camera.far = depth * (1 + SLICE);
  camera.setViewOffset(width, height, (width * (1 + point.x) - 1) / 2, (height * (1 - point.y) - 1) / 2, 1, 1);
  return camera;
}
