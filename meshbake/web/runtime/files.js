/**
 * @param {string | URL} url
 * @returns {Promise<{ json: any, url: string }>} With the address after redirects.
 */
export async function fetchJson(url) {
  const response = await fetch(url).catch((cause) => {
    throw new Error(`meshbake: ${url} cannot be fetched: ${cause.message}`, { cause });
  });
  if (!response.ok) throw new Error(`meshbake: ${url} cannot be fetched: HTTP ${response.status}. Check the path.`);
  const json = await response.json().catch((cause) => {
    throw new Error(`meshbake: ${url} is not JSON. Check the path.`, { cause });
  });
  return { json, url: response.url || new URL(url, location.href).href };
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
