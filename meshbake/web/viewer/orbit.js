/** @import { Box3 } from 'three' */
import { MathUtils, PerspectiveCamera, Vector2, Vector3 } from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { FIELD_OF_VIEW } from './pane.js';

const TOWARDS_EYE = new Vector3(0.55, 0.62, 0.8).normalize();
const NEAR = 0.01; // of the distance to what is orbited
const DRAG = 4; // pixels

/**
 * One camera that every canvas steers.
 * @param {HTMLCanvasElement[]} canvases
 * @param {Box3} box
 * @param {{ onMove: () => void, onClick: (point: Vector2) => void }} listeners
 */
export function orbit(canvases, box, { onMove, onClick }) {
  const eye = new PerspectiveCamera(FIELD_OF_VIEW);
  const target = new Vector3();
  const size = box.getSize(new Vector3()).length();
  const moved = () => {
    eye.near = NEAR * Math.max(eye.position.distanceTo(target), size / 100);
    eye.far = 2 * eye.near; // it draws nothing: its matrices only tell where the pointer aims
    eye.aspect = canvases[0].clientWidth / canvases[0].clientHeight || 1;
    eye.updateProjectionMatrix();
    eye.updateMatrixWorld();
    onMove();
  };
  for (const canvas of canvases) {
    const controls = Object.assign(new OrbitControls(eye, canvas), { target, zoomToCursor: true });
    controls.addEventListener('change', moved);
    const pressed = new Vector2();
    canvas.addEventListener('pointerdown', ({ offsetX, offsetY }) => pressed.set(offsetX, offsetY));
    canvas.addEventListener('click', ({ offsetX, offsetY }) => {
      if (pressed.distanceTo(new Vector2(offsetX, offsetY)) > DRAG) return;
      onClick(new Vector2((2 * offsetX) / canvas.clientWidth - 1, 1 - (2 * offsetY) / canvas.clientHeight));
    });
  }

  /** Backs away until every corner of the box is in view. */
  function reset() {
    const up = Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2));
    const across = (up * canvases[0].clientWidth) / canvases[0].clientHeight || up;
    eye.position.copy(box.getCenter(target)).addScaledVector(TOWARDS_EYE, size);
    eye.lookAt(target);
    const distances = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => {
      const corner = new Vector3(i & 1, (i >> 1) & 1, i >> 2).multiply(box.getSize(new Vector3())).add(box.min);
      const { x, y, z } = corner.sub(target).applyQuaternion(eye.quaternion.clone().invert());
      return z + Math.max(Math.abs(x) / across, Math.abs(y) / up);
    });
    eye.position.copy(target).addScaledVector(TOWARDS_EYE, Math.max(...distances));
    moved();
  }
  reset();
  new ResizeObserver(moved).observe(canvases[0]);
  return { eye, reset };
}
