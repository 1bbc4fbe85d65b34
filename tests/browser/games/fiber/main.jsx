// A racer: the car is taken apart into components, and the rest of the level is drawn as it is.
import { Canvas, useLoader, useThree } from '@react-three/fiber';
import { useEffect, useRef } from 'react';
import { createRoot } from 'react-dom/client';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { crash, EYE, finish, LEVEL, RENDERER } from '../stage.js';
import { Racer } from './Racer.jsx';

function Race() {
  const { scene: level, nodes, materials } = useLoader(GLTFLoader, LEVEL);
  const { gl, scene, camera } = useThree();
  const racer = useRef();
  useEffect(() => {
    materials.Water.color.set('teal');
    const torches = [0, 1, 2].map((number) => nodes[`Torch_${number}`]);
    for (const torch of torches) torch.scale.y = 3;
    const [body, ...wheels] = racer.current.children;
    finish(gl, scene, camera, { torches, wheels, body: body.children });
  }, []);
  return (
    <>
      <hemisphereLight args={['white', 'brown', 3]} />
      <primitive object={level} />
      <Racer ref={racer} position={[0, 2, 0]} />
    </>
  );
}

window.addEventListener('error', (event) => crash(event.error));
createRoot(document.querySelector('main')).render(
  <Canvas frameloop="never" gl={RENDERER} camera={{ position: EYE, fov: 50 }}>
    <Race />
  </Canvas>,
);
