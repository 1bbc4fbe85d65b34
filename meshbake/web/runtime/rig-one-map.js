/** @import { Rig, RigSettings } from './rig.js' */
import { DirectionalLight, Matrix4, Sphere, Vector3 } from 'three';

const ORIGIN = new Vector3();
const UP = new Vector3(0, 1, 0);

/**
 * One map, around the view or around the whole level, whichever is smaller.
 * @param {RigSettings} settings
 * @returns {Rig}
 */
export function oneMap({ scene, camera, mapSize, distance, bounds }) {
  const light = new DirectionalLight();
  light.castShadow = true;
  scene.add(light, light.target);
  const view = new Sphere();
  const toWorld = new Matrix4();
  const toLight = new Matrix4();
  const radius = () => Math.min(view.radius, bounds.radius > 0 ? bounds.radius : Infinity);
  return {
    lights: [light],
    maps: () => [light.shadow],
    fit() {
      view.setFromPoints(viewCorners(camera, Math.min(distance, camera.far)));
      const half = radius();
      Object.assign(light.shadow.camera, { left: -half, right: half, bottom: -half, top: half });
    },
    aim(direction) {
      const centre = light.target.position;
      if (radius() < view.radius) centre.copy(bounds.center);
      else centre.copy(view.center).applyMatrix4(camera.matrixWorld);
      // In whole texels, or the shadows' edges would crawl as the camera moves.
      const texel = (2 * radius()) / mapSize;
      toLight.copy(toWorld.lookAt(ORIGIN, direction, UP)).transpose();
      centre.applyMatrix4(toLight).divideScalar(texel).round().multiplyScalar(texel).applyMatrix4(toWorld);
      light.position.copy(centre).addScaledVector(direction, -(distance + radius()));
    },
    dispose() {
      scene.remove(light, light.target);
      light.dispose();
    },
  };
}

/**
 * In the camera's space.
 * @param {RigSettings['camera']} camera
 * @param {number} depth
 */
function viewCorners(camera, depth) {
  return [[-1, -1], [-1, 1], [1, -1], [1, 1]].flatMap(([x, y]) => {
    const edge = new Vector3(x, y, 0.5).applyMatrix4(camera.projectionMatrixInverse);
    return [camera.near, depth].map((z) =>
      'isPerspectiveCamera' in camera ? edge.clone().multiplyScalar(-z / edge.z) : edge.clone().setZ(-z),
    );
  });
}
