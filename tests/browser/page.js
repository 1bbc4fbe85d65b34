// Loads files with stock three.js, counts WebGL draw calls and compares pictures.
import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const [WIDTH, HEIGHT] = [320, 240];
const CHANGED = 12; // a pixel has changed when a channel is off by more than this, of 255
const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
renderer.setSize(WIDTH, HEIGHT);
renderer.shadowMap.enabled = true;
renderer.shadowMap.autoUpdate = false;
const gl = renderer.getContext();
const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(new DRACOLoader());

let tally;
for (const [name, countAt, copiesAt] of [
  ['drawArrays', 2], ['drawElements', 1], ['drawArraysInstanced', 2, 3], ['drawElementsInstanced', 1, 4],
]) {
  const draw = gl[name].bind(gl);
  gl[name] = (...args) => {
    tally.draws++;
    if (args[0] === gl.TRIANGLES) tally.triangles += (args[countAt] / 3) * (args[copiesAt] ?? 1);
    draw(...args);
  };
}

function render(scene, camera, shadows) {
  tally = { draws: 0, triangles: 0 };
  renderer.shadowMap.needsUpdate = shadows;
  renderer.render(scene, camera);
  const pixels = new Uint8Array(WIDTH * HEIGHT * 4);
  gl.readPixels(0, 0, WIDTH, HEIGHT, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return { ...tally, pixels };
}

// The nearest value in the extras of the primitive, its node, its mesh or an ancestor.
function flag(mesh, name, fallback) {
  // A node with several primitives loads as a Group that holds the node's extras; only nodes get userData.name.
  const node = mesh.parent.isGroup && mesh.parent.userData.name && !mesh.userData.name ? mesh.parent : mesh;
  let value = mesh.geometry.userData[name] ?? node.userData[name];
  for (let o = mesh; o && value === undefined; o = o.parent) value = o.userData[name];
  return value ?? fallback;
}

function stage(root, { center, radius }) {
  const sun = new THREE.DirectionalLight(0xffffff, 2);
  sun.position.set(0.5, 0.8, 0.33).multiplyScalar(2 * radius).add(center);
  sun.target.position.copy(center);
  sun.castShadow = true;
  sun.shadow.bias = -0.004;
  Object.assign(sun.shadow.camera, { left: -radius, right: radius, top: radius, bottom: -radius, far: 4 * radius });
  root.traverse((o) => {
    if (!o.geometry) return;
    o.frustumCulled = false;
    o.castShadow = !!flag(o, 'castShadow', true);
    o.receiveShadow = !!flag(o, 'receiveShadow', true);
    o.renderOrder = flag(o, 'renderOrder', 0);
  });
  const scene = new THREE.Scene().add(root, sun, sun.target, new THREE.HemisphereLight(0xffffff, 0x554433, 0.9));
  scene.background = new THREE.Color(0x303848);
  return scene;
}

function view({ center, radius }, ...direction) {
  const camera = new THREE.PerspectiveCamera(50, WIDTH / HEIGHT, radius / 10, 4 * radius);
  camera.position.set(...direction).setLength(1.4 * radius).add(center);
  camera.lookAt(center);
  return camera;
}

function changedPercent(a, b) {
  let changed = 0;
  for (let i = 0; i < a.length; i += 4) changed += [0, 1, 2].some((c) => Math.abs(a[i + c] - b[i + c]) > CHANGED);
  return (100 * changed) / (WIDTH * HEIGHT);
}

// From both sides at rest, then with the clips posed and the named nodes moved.
function shoot(gltf, bounds, moved) {
  const scene = stage(gltf.scene, bounds);
  const [front, back] = [view(bounds, 0.3, 0.6, 1), view(bounds, -0.4, 0.4, -1)];
  const frames = [render(scene, front, true), render(scene, back, false)];
  const mixer = new THREE.AnimationMixer(gltf.scene);
  for (const clip of gltf.animations) mixer.clipAction(clip).play();
  mixer.update(1.3);
  for (const name of moved) gltf.scene.getObjectByName(name).rotateY(0.7).position.y += bounds.radius / 4;
  return [...frames, render(scene, front, true)];
}

// The name that each node loads under, by the path of its names in the file.
function loadedNames(object, path = '', found = {}) {
  for (const child of object.children) {
    const { name } = child.userData;
    if (name) found[path + name] = child.name;
    loadedNames(child, name ? `${path}${name}/` : path, found);
  }
  return found;
}

window.judge = async ({ files, moved }) => {
  const results = [];
  let bounds, reference;
  for (const file of files) {
    const gltf = await loader.parseAsync(Uint8Array.from(atob(file), (c) => c.charCodeAt(0)).buffer, '');
    gltf.scene.updateMatrixWorld(true);
    bounds ??= new THREE.Box3().setFromObject(gltf.scene).getBoundingSphere(new THREE.Sphere());
    const frames = shoot(gltf, bounds, moved);
    reference ??= frames;
    results.push({
      draws: frames[1].draws,
      shadow_draws: frames[0].draws - frames[1].draws,
      triangles: frames[1].triangles,
      changed_percent: Math.max(...frames.map((frame, i) => changedPercent(frame.pixels, reference[i].pixels))),
      names: loadedNames(gltf.scene),
    });
  }
  return results;
};
