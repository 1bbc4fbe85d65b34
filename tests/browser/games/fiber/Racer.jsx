// In the style that gltfjsx generates.
import { useLoader } from '@react-three/fiber';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { LEVEL } from '../stage.js';

export function Racer(props) {
  const { nodes: n, materials: m } = useLoader(GLTFLoader, LEVEL);
  const { Wheel001: spare } = n;
  return (
    <group {...props} dispose={null}>
      <group position={n.Chassis.position} rotation={n.Chassis.rotation}>
        <mesh geometry={n.Cube001_1.geometry} material={m['Body Paint']} material-color="orange" />
        <mesh geometry={n.Cube001_2.geometry} material={m.HeadLight} material-emissive="white" />
      </group>
      <mesh geometry={n.Wheel.geometry} material={n.Wheel.material} position={[-2, 1, 5]} />
      <primitive object={spare} />
    </group>
  );
}
