// Counts what each camera of a file sees, by three.js's own loader and frustum test.
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { serve } from './serve.mjs';

await serve(async ({ glb }) => {
  const { scene } = await new GLTFLoader().parseAsync(Uint8Array.from(Buffer.from(glb, 'base64')).buffer, '');
  scene.updateMatrixWorld(true);
  const meshes = scene.getObjectsByProperty('isMesh', true);
  const views = scene.getObjectsByProperty('isCamera', true).map((camera) => {
    const matrix = new THREE.Matrix4().multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
    const frustum = new THREE.Frustum().setFromProjectionMatrix(matrix);
    const seen = meshes.filter((mesh) => frustum.intersectsObject(mesh));
    const triangles = seen.reduce((sum, mesh) => sum + (mesh.geometry.index.count / 3) * (mesh.count ?? 1), 0);
    return [camera.name, [seen.length, triangles]];
  });
  return Object.fromEntries(views);
});
