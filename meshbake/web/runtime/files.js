/** @typedef {RequestInit & { onBytes?: (loaded: number) => void }} Download `onBytes` gets the total so far. */

/**
 * @param {string | URL} url
 * @param {Download} [how]
 * @returns {Promise<{ data: ArrayBuffer, url: string }>} With the address after redirects.
 */
export async function fetchBytes(url, { onBytes, ...request } = {}) {
  /** @type {(cause: Error) => never} */
  const fail = (cause) => {
    throw new Error(`meshbake: ${url} cannot be fetched: ${cause.message}`, { cause });
  };
  const response = await fetch(url, request).catch(fail);
  // A web view answers for an app's own files with status 0.
  if (response.status && !response.ok) fail(new Error(`HTTP ${response.status}. Check the path.`));
  const data = await readBody(response, onBytes).catch(fail);
  return { data, url: response.url || new URL(url, location.href).href };
}

/**
 * @param {Response} response
 * @param {Download['onBytes']} onBytes
 */
async function readBody(response, onBytes) {
  if (!onBytes || !response.body?.getReader) return response.arrayBuffer();
  const reader = response.body.getReader();
  const chunks = [];
  let loaded = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    chunks.push(read.value);
    loaded += read.value.length;
    onBytes(loaded);
  }
  return new Blob(chunks).arrayBuffer();
}

/**
 * @param {string | URL} url
 * @param {Download} [how]
 * @returns {Promise<{ json: any, url: string }>} With the address after redirects.
 */
export async function fetchJson(url, how) {
  const fetched = await fetchBytes(url, how);
  try {
    return { json: JSON.parse(new TextDecoder().decode(fetched.data)), url: fetched.url };
  } catch (cause) {
    throw new Error(`meshbake: ${url} is not JSON. Check the path.`, { cause });
  }
}

/**
 * @param {string} file A path as the manifest has it: `#`, `?` and `%` are part of the name.
 * @param {string} manifestUrl
 */
export function besideManifest(file, manifestUrl) {
  return new URL(file.split('/').map(encodeURIComponent).join('/'), manifestUrl).href;
}

/**
 * @param {unknown} version
 * @param {number} known
 * @param {string} what
 */
export function refuseLater(version, known, what) {
  if (typeof version !== 'number' || version <= known) return;
  throw new Error(
    `meshbake: ${what} has version ${version}, and this runtime reads version ${known}. ` +
      'Write the runtime again with `meshbake runtime`.',
  );
}
