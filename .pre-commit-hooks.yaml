- id: meshbake-check
  name: meshbake check
  description: Hold glTF assets to the budget in meshbake.toml
  entry: meshbake check
  language: python
  files: (?i)\.(glb|gltf)$
  require_serial: true
