/** @import { Material } from 'three' */
/** @import { Rig, RigSettings } from './rig.js' */
import { CSM } from 'three/addons/csm/CSM.js';
import { eachMaterial } from './objects.js';

/**
 * Cascades for WebGLRenderer. Each is a light, and a material that has not been told so is lit by them all: so every
 * lit material in the scene is patched, the game's too.
 * @param {RigSettings} settings
 * @returns {Rig}
 */
export function cascades({ scene, camera, cascades: count, mapSize, distance }) {
  const csm = new CSM({
    parent: scene,
    camera,
    cascades: count,
    shadowMapSize: mapSize,
    maxFar: distance,
    lightMargin: distance,
  });
  /** @type {Map<Material, () => void>} */
  const undoings = new Map();

  /** @param {Material} material */
  function patch(material) {
    if (undoings.has(material) || !isLit(material)) return;
    const { onBeforeCompile, customProgramCacheKey } = material;
    const hasOwnKey = Object.hasOwn(material, 'customProgramCacheKey');
    const key = material.customProgramCacheKey();
    csm.setupMaterial(material);
    const addCascades = material.onBeforeCompile;
    material.onBeforeCompile = (shader, renderer) => {
      onBeforeCompile.call(material, shader, renderer);
      addCascades.call(material, shader, renderer);
    };
    // The default key is the hook's text, which is now the same for all.
    if (!hasOwnKey) material.customProgramCacheKey = () => key;
    material.needsUpdate = true;

    const undo = () => {
      material.removeEventListener('dispose', undo);
      Object.assign(material, { onBeforeCompile, customProgramCacheKey, needsUpdate: true });
      if (!hasOwnKey) Reflect.deleteProperty(material, 'customProgramCacheKey');
      for (const name of ['USE_CSM', 'CSM_CASCADES']) delete material.defines?.[name];
      csm.shaders.delete(material);
      undoings.delete(material);
    };
    material.addEventListener('dispose', undo);
    undoings.set(material, undo);
  }

  return {
    lights: csm.lights,
    maps: () => csm.lights.map((light) => light.shadow),
    fit: () => csm.updateFrustums(),
    aim(direction) {
      eachMaterial(scene, patch);
      csm.lightDirection.copy(direction);
      csm.update();
    },
    dispose() {
      // Frees the programs too. One that was reused on a later level would have the uniforms of this one.
      for (const material of [...undoings.keys()]) material.dispose();
      csm.remove();
      for (const light of csm.lights) light.dispose();
    },
  };
}

/** @param {Material} material */
function isLit(material) {
  const kinds = ['isMeshStandardMaterial', 'isMeshLambertMaterial', 'isMeshPhongMaterial', 'isMeshToonMaterial'];
  return kinds.some((kind) => kind in material) || ('lights' in material && material.lights === true);
}
