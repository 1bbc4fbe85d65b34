// A dungeon that finds its parts by the conventions of their names.
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { crash, EYE, finish, LEVEL, RENDERER } from '../stage.js';

function play({ scene: level }) {
  const found = { coins: [], traps: [], tinted: [], doors: [] };
  level.traverse((part) => {
    if (part.name.startsWith('Coin')) found.coins.push(part);
    if (part.name.toLowerCase().includes('spike')) found.traps.push(part);
    if (/^tint[A-Z]/.test(part.name)) found.tinted.push(part);
    if (part.userData.opens) found.doors.push(part, level.getObjectByName(part.userData.opens));
    if (part.material?.name === 'Water') part.material.color.set('teal');
  });
  for (const coin of found.coins) coin.position.y += 2;
  for (const part of found.tinted) part.material = new THREE.MeshBasicMaterial({ color: part.name.slice(4) });
  const mill = level.getObjectByName('Old_Mill');
  found.sails = mill?.children.slice(1) ?? [];
  for (const sail of found.sails) sail.rotation.z = 0.6;

  const renderer = new THREE.WebGLRenderer(RENDERER);
  renderer.setSize(innerWidth, innerHeight);
  const camera = new THREE.PerspectiveCamera(50, innerWidth / innerHeight);
  camera.position.set(...EYE);
  camera.lookAt(0, 0, 0);
  finish(renderer, new THREE.Scene().add(level, new THREE.HemisphereLight('white', 'brown', 3)), camera, found);
}

new GLTFLoader().loadAsync(LEVEL).then(play).catch(crash);
