// Globals for the tests of the runtime.
import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import * as meshbake from './meshbake/index.js';

const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(new DRACOLoader());

/** A game with a sun and fog that looks at the village, and has no level yet. */
async function setUp(kind = 'webgl') {
  const renderer =
    kind === 'webgl' ? new THREE.WebGLRenderer() : new (await import('three/webgpu')).WebGPURenderer({ forceWebGL: true });
  renderer.setSize(innerWidth, innerHeight);
  document.body.append(renderer.domElement);
  const camera = new THREE.PerspectiveCamera(40, innerWidth / innerHeight, 1, 200);
  camera.position.set(16, 22, 30);
  camera.lookAt(0, 0, 0);
  const sun = new THREE.DirectionalLight(0xffffff, 2.5);
  sun.position.set(-30, 30, 15);
  const scene = new THREE.Scene().add(sun, new THREE.AmbientLight(0xffffff, 0.6));
  scene.fog = new THREE.Fog(0, 150, 200);
  Object.assign(window, { renderer, camera, sun, scene, changes: [] });
}

async function start(options = {}, url = 'village.tiers.json') {
  const { renderer, scene, camera, changes } = window;
  const onQualityChanged = ({ reason, level }) => changes.push(`${reason} ${level.name}`);
  const tiers = (window.tiers = await meshbake.loadTiers(url, { renderer, scene, camera, onQualityChanged, ...options }));
  renderer.setAnimationLoop((time) => tiers.render(time));
}

/** Draws a frame, and returns the brightness of its pixels. */
function picture() {
  window.frame();
  const context = new OffscreenCanvas(innerWidth, innerHeight).getContext('2d');
  context.drawImage(window.renderer.domElement, 0, 0, innerWidth, innerHeight);
  const { data } = context.getImageData(0, 0, innerWidth, innerHeight);
  return Array.from({ length: data.length / 4 }, (_, i) => (data[4 * i] + data[4 * i + 1] + data[4 * i + 2]) / 3);
}

/** The percentages of pixels that are clearly darker and brighter in `after`. */
function compare(before, after) {
  const share = (sign) => (100 * after.filter((value, i) => sign * (value - before[i]) > 20).length) / after.length;
  return { darker: share(-1), brighter: share(1) };
}

function drawnIn(root) {
  const found = [];
  root.traverse((object) => object.geometry && found.push(object));
  return found;
}

const failure = (action) => Promise.try(action).then(() => 'no failure', (error) => error.message);

Object.assign(window, meshbake, { THREE, loader, setUp, start, picture, compare, drawnIn, failure });
