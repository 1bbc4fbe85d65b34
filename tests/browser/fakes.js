// Runs before a page's own scripts. Animation frames come only when a test asks, and last as long as it says.
{
  const REFRESH = 1000 / 60;
  const waiting = new Map();
  let [time, ids] = [0, 0];
  window.requestAnimationFrame = (callback) => (waiting.set(++ids, callback), ids);
  window.cancelAnimationFrame = (id) => waiting.delete(id);

  const gl = WebGL2RenderingContext.prototype;
  window.drawCalls = 0;
  for (const name of ['drawArrays', 'drawElements', 'drawArraysInstanced', 'drawElementsInstanced']) {
    const draw = gl[name];
    gl[name] = function (...given) {
      window.drawCalls++;
      if (!window.dryRun) draw.apply(this, given); // a software GPU takes long over frames that nobody looks at
    };
  }

  const { getParameter } = gl;
  const UNMASKED_RENDERER = 0x9246;
  gl.getParameter = function (name) {
    return (name === UNMASKED_RENDERER && window.gpuName) || getParameter.call(this, name);
  };
  for (const name of ['deviceMemory', 'hardwareConcurrency']) Object.defineProperty(navigator, name, { value: 8 });

  let downloads = 0;
  const { fetch } = window;
  window.fetch = (...given) => (downloads++, fetch(...given).finally(() => downloads--));

  /** One frame, which lasts `ms` if it draws anything. Returns its draw calls. */
  window.frame = (ms = REFRESH) => {
    const callbacks = [...waiting.values()];
    waiting.clear();
    window.drawCalls = 0;
    for (const callback of callbacks) callback(time);
    time += window.drawCalls ? ms : REFRESH;
    return window.drawCalls;
  };

  /** Frames of `ms()` each, until `done()` or for so many seconds. The clock stops for downloads. */
  window.play = async (seconds, ms, done = () => false) => {
    const start = time;
    window.dryRun = true;
    while (time < start + 1000 * seconds && !done()) {
      window.frame(ms());
      if (downloads) await window.until(() => !downloads);
      await new Promise((resolve) => scheduler.postTask(resolve, { priority: 'background' }));
    }
    window.dryRun = false;
    return (time - start) / 1000;
  };

  /** Waits with the clock stopped, as for a download. */
  window.until = async (done) => {
    while (!done()) await new Promise((resolve) => setTimeout(resolve, 10));
  };
}
