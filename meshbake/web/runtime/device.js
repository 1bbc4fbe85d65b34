/** @import { Device } from './guess.js' */
/** @import { Renderer } from './options.js' */

/**
 * @param {Renderer} renderer
 * @returns {Device}
 */
export function describeDevice(renderer) {
  const { deviceMemory, hardwareConcurrency } = /** @type {Navigator & { deviceMemory?: number }} */ (navigator);
  return { gpu: gpuName(renderer), memory: deviceMemory, cores: hardwareConcurrency };
}

/** @param {Renderer} renderer */
function gpuName(renderer) {
  if (!('backend' in renderer)) return nameIn(renderer.getContext());
  const { gl, device, parameters } = /** @type {any} */ (renderer.backend);
  if (gl) return nameIn(gl);
  if (device?.adapterInfo?.isFallbackAdapter) return 'software';
  // WebGPU tells only the GPU's family, which a laptop's chip shares with a graphics card.
  const settings = { powerPreference: parameters?.powerPreference };
  const spare = /** @type {WebGL2RenderingContext | null} */ (
    document.createElement('canvas').getContext('webgl2', settings)
  );
  const name = spare ? nameIn(spare) : '';
  spare?.getExtension('WEBGL_lose_context')?.loseContext();
  return name;
}

/**
 * @param {WebGLRenderingContext | WebGL2RenderingContext} gl
 * @returns {string}
 */
function nameIn(gl) {
  const plain = gl.getParameter(gl.RENDERER) ?? '';
  // Firefox has the name here, and warns of the extension.
  const unmasking = /^(webkit|mozilla)/i.test(plain) && gl.getExtension('WEBGL_debug_renderer_info');
  return unmasking ? gl.getParameter(unmasking.UNMASKED_RENDERER_WEBGL) : plain;
}
