// Stock Babylon.js: its default left-handed scene and loader options, with local decoders.
const MODULES = `${location.origin}/node_modules`;
const DRACO = `${MODULES}/three/examples/jsm/libs/draco/gltf`;
const script = (src) => new Promise((onload, onerror) => {
  document.head.append(Object.assign(document.createElement('script'), { src, onload, onerror }));
});

export async function open(canvas) {
  await script(`${MODULES}/babylonjs/babylon.js`);
  await script(`${MODULES}/babylonjs-loaders/babylonjs.loaders.min.js`);
  const B = window.BABYLON;
  B.DracoDecoder.DefaultConfiguration =
    { wasmUrl: `${DRACO}/draco_wasm_wrapper.js`, wasmBinaryUrl: `${DRACO}/draco_decoder.wasm`, numWorkers: 1 };
  B.MeshoptCompression.Configuration = { decoder: { url: `${MODULES}/meshoptimizer/meshopt_decoder.cjs` } };
  const engine = new B.Engine(canvas, false, { preserveDrawingBuffer: true });

  return async (url) => {
    const scene = new B.Scene(engine);
    scene.skipFrustumClipping = true;
    const camera = new B.TargetCamera('camera', B.Vector3.Zero(), scene);
    new B.DirectionalLight('sun', new B.Vector3(-0.5, -0.8, -0.33), scene).intensity = 2;
    new B.HemisphericLight('sky', new B.Vector3(-0.4, 1, -0.3), scene).groundColor.set(0.3, 0.25, 0.2);
    const pluginOptions = { gltf: { animationStartMode: 0 } };
    await B.AppendSceneAsync(url, scene, { pluginExtension: '.glb', pluginOptions });
    await scene.whenReadyAsync(true);
    return {
      boxes: scene.meshes.filter((mesh) => mesh.getTotalVertices()).map((mesh) => {
        mesh.computeWorldMatrix(true);
        const { minimumWorld, maximumWorld } = mesh.getBoundingInfo().boundingBox;
        return [minimumWorld.asArray(), maximumWorld.asArray()];
      }),
      aim({ eye, target, near, far }) {
        Object.assign(camera, { minZ: near, maxZ: far }).position.fromArray(eye);
        camera.setTarget(B.Vector3.FromArray(target));
      },
      draw() {
        engine.beginFrame();
        scene.render();
        engine.endFrame();
      },
      close: () => scene.dispose(),
    };
  };
}
