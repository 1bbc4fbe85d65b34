/** @import { Shown } from './setup.js' */
import { orbit } from './orbit.js';
import { fetchSetup } from './setup.js';
import { Side } from './side.js';

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

const colours = control('colours');
const level = control('level');
const clip = control('clip');
const play = control('play');
const night = control('night');
const reset = control('reset');

/**
 * Wires the controls to the two sides.
 * @param {(message: string) => void} tell
 */
export async function view(tell) {
  const { box, source, bakes } = await fetchSetup();
  const sides = [...document.querySelectorAll('section')].map((section) => new Side(section, box));
  const [left, right] = sides;
  let seconds = 0;
  let isPlaying = false;
  let framesDue = 0;
  let lastTime = 0;
  // Frames are drawn only after a change: one, and then a round in which each reused shadow map has its turn.
  const redraw = () => {
    const round = Math.max(...sides.map(({ pane }) => pane.settings.shadow_reuse_frames));
    framesDue = round > 1 ? 1 + round : 1;
  };

  function applyControls() {
    for (const side of sides) {
      const clips = side.pane.loaded?.gltf.animations ?? [];
      side.pane.play(clips.filter(({ name }) => clip.value === 'all' || clip.value === `clip ${name}`));
      side.paint(colours.checked);
    }
    play.textContent = isPlaying ? 'Pause' : 'Play';
    redraw();
  }

  /** @type {(shown: Shown, error: Error) => void} */
  const tellOf = ({ name }, error) => tell(`${name} cannot be shown. ${error.message}`);

  /** @type {AbortController | undefined} */
  let loading;
  let shownIndex = -1;

  /**
   * Cancels the level that is on its way. If this one fails, the menu goes back to the one on show.
   * @param {number} index
   */
  async function showLevel(index) {
    loading?.abort();
    loading = new AbortController();
    const { signal } = loading;
    const failure = await right.show(bakes[index], signal).catch((/** @type {Error} */ error) => error);
    if (signal.aborted) return;
    loading = undefined;
    if (failure) tellOf(bakes[index], failure);
    else shownIndex = index;
    if (options[index]) options[index].text = `${bakes[index].level}${failure ? ' (failed)' : ''}`;
    level.value = `${shownIndex}`;
    applyControls();
  }

  async function showFirstLevel() {
    for (let index = 0; index < bakes.length && shownIndex < 0; index++) await showLevel(index);
  }

  document.title = `${source.name} · meshbake view`;
  const options = bakes.flatMap((bake, i) => (bake.level ? [new Option(bake.level, `${i}`)] : []));
  offer(level, options);
  await Promise.all([left.show(source).catch((error) => tellOf(source, error)), showFirstLevel()]);
  const names = new Set(left.pane.loaded?.gltf.animations.map(({ name }) => name));
  const clips = [...names].map((name) => new Option(name, `clip ${name}`));
  const all = clips.length > 1 ? [new Option('all')] : [];
  if (clips.length) offer(clip, [new Option('none'), ...clips, ...all]);

  const canvases = sides.map(({ pane }) => pane.renderer.domElement);
  const camera = orbit(canvases, box, {
    onMove: redraw,
    onClick(point) {
      sides.forEach((side) => side.pick(point));
      redraw();
    },
  });
  colours.onchange = applyControls;
  night.oninput = redraw;
  reset.onclick = camera.reset;
  level.onchange = () => {
    tell('');
    void showLevel(Number(level.value));
  };
  clip.onchange = () => {
    seconds = 0;
    isPlaying = clip.value !== 'none';
    applyControls();
  };
  play.onclick = () => {
    if (clip.value === 'none') clip.value = clips.length > 1 ? 'all' : clips[0].value;
    isPlaying = !isPlaying;
    applyControls();
  };

  left.pane.renderer.setAnimationLoop((time) => {
    if (isPlaying) {
      seconds += (time - lastTime) / 1000;
      redraw();
    }
    lastTime = time;
    document.body.ariaBusy = `${framesDue > 0 || loading !== undefined}`;
    if (framesDue <= 0) return;
    framesDue--;
    const before = left.draw(camera.eye, seconds, night.valueAsNumber);
    right.draw(camera.eye, seconds, night.valueAsNumber, before);
  });
  document.querySelector('nav')?.removeAttribute('inert');
  if (left.pane.loaded && shownIndex === 0) tell(''); // or else it tells of a failure
}

/**
 * A menu shows only if it has something to choose.
 * @param {HTMLElement} menu
 * @param {HTMLOptionElement[]} options
 */
function offer(menu, options) {
  menu.append(...options);
  if (options.length) menu.closest('[hidden]')?.removeAttribute('hidden');
}
