// Loads files with the engine that the address names, counts WebGL draw calls and compares pictures.
// An engine's module exports open(canvas), which gives load(url), which gives { boxes, aim(view), draw(), close() }.
const [WIDTH, HEIGHT] = [320, 240];
const CHANGED = 12; // a pixel has changed when a channel is off by more than this, of 255

let draws = 0;
for (const name of ['drawArrays', 'drawElements', 'drawArraysInstanced', 'drawElementsInstanced']) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...args) {
    draws++;
    draw.apply(this, args);
  };
}
const messages = [];
for (const name of ['warn', 'error']) console[name] = (...args) => messages.push(args.join(' '));

const makeCanvas = () => Object.assign(document.createElement('canvas'), { width: WIDTH, height: HEIGHT });
const canvas = document.body.appendChild(makeCanvas());
const copy = makeCanvas().getContext('2d', { willReadFrequently: true });
const load = await (await import(`./${location.search.slice(1)}.js`)).open(canvas);

// From four sides, so that some view has the highlights. A box is [min, max].
function planViews(boxes) {
  const low = [0, 1, 2].map((axis) => Math.min(...boxes.map(([min]) => min[axis])));
  const high = [0, 1, 2].map((axis) => Math.max(...boxes.map(([, max]) => max[axis])));
  const target = low.map((value, axis) => (value + high[axis]) / 2);
  const size = Math.hypot(...high.map((value, axis) => value - low[axis]));
  return [0.6, 2.2, 3.7, 5.3].map((angle) => ({
    target,
    eye: [Math.cos(angle), 0.8, Math.sin(angle)].map((value, axis) => target[axis] + 0.7 * size * value),
    near: size / 60,
    far: 4 * size,
  }));
}

function changedPercent(one, other) {
  let changed = 0;
  for (let i = 0; i < one.length; i += 4) {
    changed += [0, 1, 2].some((channel) => Math.abs(one[i + channel] - other[i + channel]) > CHANGED);
  }
  return (100 * changed) / (WIDTH * HEIGHT);
}

function shoot(model, view) {
  model.aim(view);
  draws = 0;
  model.draw();
  copy.drawImage(canvas, 0, 0);
  return copy.getImageData(0, 0, WIDTH, HEIGHT).data;
}

// For each file: its draws with culling off, the most that a view differs from the first file's, and the warnings.
window.judge = async ({ files }) => {
  const results = [];
  let source;
  for (const file of files) {
    const url = URL.createObjectURL(new Blob([Uint8Array.from(atob(file), (letter) => letter.charCodeAt(0))]));
    const model = await load(url);
    const views = source?.views ?? planViews(model.boxes);
    const frames = views.map((view) => shoot(model, view));
    model.close();
    source ??= { views, frames };
    const most = Math.max(...frames.map((frame, i) => changedPercent(frame, source.frames[i])));
    results.push({ draws, changed_percent: most, messages: messages.splice(0) });
  }
  return results;
};
