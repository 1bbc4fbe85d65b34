/** Seconds without a byte, after which a download has failed. A browser would wait for minutes. */
const STALL_SECONDS = 15;

/**
 * @typedef {object} Watch
 * @property {AbortSignal} signal Stops the downloads of work that is no longer waited for.
 * @property {(seconds?: number) => void} keepAlive Gives the work so long, from now, for its next sign of life.
 */

/**
 * Runs work that needs the network. Rejects as soon as that stalls or is cancelled, even if it cannot be stopped.
 * @template T
 * @param {string | URL} url For the error.
 * @param {(watch: Watch) => Promise<T>} work
 * @param {AbortSignal} [cancel]
 * @returns {Promise<T>}
 */
export async function watched(url, work, cancel) {
  const downloads = new AbortController();
  const { signal } = downloads;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  try {
    return await new Promise((resolve, reject) => {
      const keepAlive = (seconds = STALL_SECONDS) => {
        const giveUp = () => reject(new Error(`meshbake: ${url} cannot be loaded: nothing came for ${seconds} s.`));
        clearTimeout(timer);
        if (!signal.aborted) timer = setTimeout(giveUp, 1000 * seconds);
      };
      cancel?.addEventListener('abort', () => reject(cancel.reason), { signal });
      keepAlive();
      work({ signal, keepAlive }).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    downloads.abort();
  }
}
