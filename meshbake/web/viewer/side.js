/** @import { Box3, Mesh, PerspectiveCamera, Vector2 } from 'three' */
/** @import { Explanation } from './facts.js' */
/** @import { Shown } from './setup.js' */
import { fetchJson } from '../runtime/files.js';
import { counted, factsOf } from './facts.js';
import { highlight } from './highlight.js';
import { paintDraws } from './paint.js';
import { Pane } from './pane.js';
import { pick } from './pick.js';

/** Half of the viewer: a pane, its counts, and what was clicked in it. */
export class Side {
  pane;
  #section;
  /** @type {Shown | undefined} */
  #shown;
  /** @type {Map<string, Promise<Explanation>>} */
  #explanations = new Map();
  /** @type {Mesh | undefined} */
  #picked;
  /** @type {(() => void) | undefined} */
  #unpaint;
  /** @type {number[]} */
  #shadowDraws = [];

  /**
   * @param {Element} section
   * @param {Box3} box
   */
  constructor(section, box) {
    section.append(/** @type {HTMLTemplateElement} */ (document.querySelector('template')).content.cloneNode(true));
    this.#section = section;
    this.pane = new Pane(/** @type {HTMLCanvasElement} */ (this.#find('canvas')), box);
  }

  /**
   * @param {Shown} shown
   * @param {AbortSignal} [signal]
   */
  async show(shown, signal) {
    await this.pane.show(shown, signal);
    this.paint(false);
    this.#shown = shown;
    this.#picked = undefined;
    this.#shadowDraws = [];
    this.#list([]);
    const lite = shown.render?.materials === 'lite' ? ', lite materials' : '';
    this.#find('h2').textContent = shown.level ? `${shown.name} · ${shown.level}${lite}` : shown.name;
    this.#find('.size').textContent = shown.size;
  }

  /** @param {boolean} wanted */
  paint(wanted) {
    this.#unpaint?.();
    this.#unpaint = wanted && this.pane.loaded ? paintDraws(this.pane.loaded.gltf.scene) : undefined;
  }

  /**
   * @param {PerspectiveCamera} eye
   * @param {number} seconds
   * @param {number} night
   * @param {number} [before] The other side's draw calls.
   */
  draw(eye, seconds, night, before) {
    const { draws, shadowDraws, triangles } = this.pane.draw(eye, seconds, night);
    if (this.#picked) highlight(this.pane, this.#picked);
    // A level may draw its shadows only every few frames.
    this.#shadowDraws = [...this.#shadowDraws, shadowDraws].slice(-this.pane.settings.shadow_reuse_frames);
    const shadows = this.#shadowDraws.reduce((sum, each) => sum + each) / this.#shadowDraws.length;
    const [amount, ...unit] = counted(draws, 'draw call').split(' ');
    const greatestFall = draws ? -99 : -100; // never -100% while anything is drawn
    const percent = before ? Math.max(Math.round(100 * (draws / before - 1)), greatestFall) : 0;
    this.#find('.draws').textContent = amount;
    this.#find('.unit').textContent = unit.join(' ');
    this.#find('.change').textContent = percent ? `${percent > 0 ? '+' : '−'}${Math.abs(percent)}%` : '';
    this.#find('.change').classList.toggle('worse', percent > 0);
    this.#find('.more').textContent = `${counted(shadows, 'shadow draw')} · ${counted(triangles, 'triangle')}`;
    return draws;
  }

  /** @param {Vector2} point From -1 to 1 across the canvas. */
  async pick(point) {
    const { loaded } = this.pane;
    if (!loaded) return;
    const hit = pick(this.pane, loaded.gltf.scene, point);
    const picked = (this.#picked = /** @type {Mesh | undefined} */ (hit?.object));
    this.#list(hit ? [['Part', '…']] : []);
    const explanation = hit && (await this.#explanation());
    if (hit && this.#picked === picked) this.#list(factsOf(loaded.gltf, hit, explanation));
  }

  async #explanation() {
    const address = this.#shown?.explanation;
    if (!address) return undefined;
    const explanation = this.#explanations.get(address) ?? fetchJson(address).then(({ json }) => json);
    this.#explanations.set(address, explanation);
    try {
      return await explanation;
    } catch (error) {
      this.#explanations.delete(address); // the next click asks again
      this.#list([]);
      throw error;
    }
  }

  /** @param {string[][]} facts */
  #list(facts) {
    /** @type {(name: string, textContent: string) => HTMLElement} */
    const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });
    this.#find('dl').replaceChildren(...facts.flatMap(([label, text]) => [element('dt', label), element('dd', text)]));
    this.#find('dl').hidden = !facts.length;
  }

  /** @param {string} selector */
  #find(selector) {
    return /** @type {HTMLElement} */ (this.#section.querySelector(selector));
  }
}
