// Stock PlayCanvas, in its debug build so that it reports what it dislikes, with local decoders.
import * as pc from '/node_modules/playcanvas/build/playcanvas.dbg.mjs';

const MODULES = `${location.origin}/node_modules`;
const DRACO = `${MODULES}/three/examples/jsm/libs/draco/gltf`;

export async function open(canvas) {
  pc.meshoptInitialize({ url: `${MODULES}/meshoptimizer/meshopt_decoder.mjs` });
  pc.dracoInitialize({ jsUrl: `${DRACO}/draco_wasm_wrapper.js`, wasmUrl: `${DRACO}/draco_decoder.wasm` });
  const app = new pc.Application(canvas, { graphicsDeviceOptions: { antialias: false, preserveDrawingBuffer: true } });
  app.scene.ambientLight.set(0.5, 0.5, 0.5);
  const add = (type, data) => {
    const entity = new pc.Entity(type);
    entity.addComponent(type, data);
    app.root.addChild(entity);
    return entity;
  };
  const camera = add('camera', { fov: 50, frustumCulling: false, clearColor: new pc.Color(0.19, 0.22, 0.28) });
  add('light', { type: 'directional', intensity: 0.9 }).setEulerAngles(35, 55, 0);
  add('light', { type: 'directional', intensity: 0.4 }).setEulerAngles(75, 230, 0);

  return async (url) => {
    const asset = await new Promise((resolve, reject) => {
      const done = (error, loaded) => (error ? reject(new Error(error)) : resolve(loaded));
      app.assets.loadFromUrlAndFilename(url, 'scene.glb', 'container', done);
    });
    const root = asset.resource.instantiateRenderEntity();
    app.root.addChild(root);
    const meshes = root.findComponents('render').flatMap((render) => render.meshInstances);
    return {
      boxes: meshes.map(({ aabb }) => [aabb.getMin().toArray(), aabb.getMax().toArray()]),
      aim({ eye, target, near, far }) {
        Object.assign(camera.camera, { nearClip: near, farClip: far });
        camera.setPosition(...eye);
        camera.lookAt(...target);
      },
      draw() {
        app.update(0);
        app.render();
      },
      close() {
        root.destroy();
        app.assets.remove(asset);
        asset.unload();
      },
    };
  };
}
