// Click on three doors. The title screen calibrates, and the pause between rounds is a calm moment.
/** @import { LevelName, LevelProgress, QualityChange } from 'meshbake' */
import { loadTiers } from 'meshbake';
import * as THREE from 'three';

const DOORS_IN_A_ROUND = 3;
const PAUSE = 3000; // ms that Play waits for a lighter level
const SKY = 0xbfdcf0;
const play = /** @type {HTMLButtonElement} */ (document.querySelector('#play'));
const menu = /** @type {HTMLSelectElement} */ (document.querySelector('#quality'));
const [message, status, download, trouble] = document.querySelectorAll('header span');

const Renderer = new URLSearchParams(location.search).has('webgpu')
  ? (await import('three/webgpu')).WebGPURenderer
  : THREE.WebGLRenderer;
const renderer = new Renderer({ antialias: true });
document.body.append(renderer.domElement);

const camera = new THREE.PerspectiveCamera(40, 1, 1, 200);
const sun = new THREE.DirectionalLight(0xfff2dd, 2.4);
sun.position.set(-30, 40, 25);
const scene = new THREE.Scene().add(sun, new THREE.HemisphereLight(SKY, 0x8a8a70, 1.4));
scene.background = new THREE.Color(SKY);
scene.fog = new THREE.Fog(SKY, 90, 200);

function resize() {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
addEventListener('resize', resize);
resize();

/** @type {THREE.AnimationMixer} */
let mixer;

/** @param {QualityChange} change */
function onQualityChanged({ reason, level, gltf, pixelRatio }) {
  status.textContent = `${level.name}, pixel ratio ${pixelRatio.toFixed(2)}`;
  if (reason === 'resolution') return;
  // A new level is a new scene graph, with the same names.
  gltf.scene.traverse((object) => (object.visible = !object.name.endsWith('-colonly')));
  mixer = new THREE.AnimationMixer(gltf.scene);
  for (const clip of gltf.animations) mixer.clipAction(clip).play();
}

/** @param {LevelProgress} progress */
function onProgress({ level, loaded, total }) {
  download.textContent = loaded < total ? `Loading ${level.name}: ${Math.floor((100 * loaded) / total)}%` : '';
}

/** @param {Error} error */
function report(error) {
  console.warn(error.message);
  download.textContent = '';
  trouble.textContent = 'A quality level could not be loaded';
}

const options = { renderer, scene, camera, sun, onQualityChanged, onProgress, onLevelSkipped: report };
const tiers = await loadTiers('assets/village.tiers.json', options).catch((error) => {
  download.textContent = status.textContent = '';
  trouble.textContent = 'The village could not be loaded. Reload to try again.';
  throw error;
});

renderer.setAnimationLoop((time) => {
  const angle = 0.5 + time / 20000;
  camera.position.set(50 * Math.sin(angle), 28, 50 * Math.cos(angle));
  camera.lookAt(0, 0, 0);
  mixer.setTime(time / 1000);
  tiers.render(time);
});

const showSetting = () => (menu.value = tiers.automatic ? 'auto' : tiers.level.name);
menu.append(...tiers.levels.map(({ name }) => new Option(name)));
showSetting();
menu.onchange = async () => {
  download.textContent = trouble.textContent = '';
  try {
    await tiers.setLevel(/** @type {LevelName | 'auto'} */ (menu.value));
  } catch (error) {
    report(/** @type {Error} */ (error));
    showSetting();
  }
};

const found = new Set();
play.onclick = () => {
  play.disabled = true;
  void tiers.stopCalibrating();
  download.textContent = trouble.textContent = '';
  found.clear();
  message.textContent = `Click on ${DOORS_IN_A_ROUND} doors`;
  renderer.domElement.onclick = pick;
};

/** @param {MouseEvent} click */
async function pick({ clientX, clientY }) {
  const raycaster = new THREE.Raycaster();
  raycaster.setFromCamera(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight), camera);
  const part = tiers.partOf(raycaster.intersectObject(tiers.gltf.scene).find((hit) => hit.object.visible));
  if (part?.name.startsWith('Door')) found.add(part.path);
  message.textContent = `${part?.name ?? 'The sky'}: ${found.size} of ${DOORS_IN_A_ROUND} doors`;
  if (found.size < DOORS_IN_A_ROUND) return;
  renderer.domElement.onclick = null;
  await Promise.race([tiers.calm().catch(report), new Promise((resolve) => setTimeout(resolve, PAUSE))]);
  play.disabled = false;
}

play.disabled = false;
await tiers.calibrate().catch(report);
document.body.dataset.calibrated = '';
