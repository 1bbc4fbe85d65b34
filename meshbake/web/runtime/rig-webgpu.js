/** @import { Rig, RigSettings } from './rig.js' */
import { DirectionalLight } from 'three';
import { CSMShadowNode } from 'three/addons/csm/CSMShadowNode.js';

/**
 * Cascades for WebGPURenderer, on either backend.
 * @param {RigSettings} settings
 * @returns {Rig}
 */
export function cascades({ scene, cascades: count, distance }) {
  const light = new DirectionalLight(); // a new one for each level: the renderer keeps a light's first shadow node
  const node = new CSMShadowNode(light, { cascades: count, maxFar: distance, lightMargin: distance });
  light.castShadow = true;
  light.shadow.shadowNode = node;
  // The node makes its cascades within the first frame, as copies of this shadow, whose width sets depth and bias.
  Object.assign(light.shadow.camera, { left: 0, right: distance / count }); // about that of the nearest
  scene.add(light, light.target);
  const cascadeMaps = () => node.lights.flatMap(({ shadow }) => shadow ?? []);
  return {
    lights: [light],
    maps: () => (node.lights.length ? cascadeMaps() : [light.shadow]),
    fit: () => node.updateFrustums(),
    aim: (direction) => light.target.position.addVectors(light.position, direction),
    dispose() {
      for (const map of cascadeMaps()) map.dispose();
      node.dispose();
      scene.remove(light, light.target);
      light.dispose();
    },
  };
}
