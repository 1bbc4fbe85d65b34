"""The shape of the JSON that meshbake relies on. It is only checked here; the JSON itself stays plain dicts."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from ..errors import MeshbakeError

Json = dict[str, Any]
Value = TypeVar("Value")
Count = Annotated[int, Meta(ge=0, le=2**32)]
Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Vec4 = tuple[float, float, float, float]
ABSENT: Any = None  # the default of a field that may be left out, but may not be null


class Extensible(msgspec.Struct, gc=False, kw_only=True):
    extensions: Json = ABSENT


class Named(Extensible, kw_only=True):
    name: str = ""


class Buffer(Named):
    byteLength: Count
    uri: str = ""


class MeshoptView(Extensible):
    buffer: Count
    byteLength: Count
    byteStride: Count
    count: Count
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byteOffset: Count = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Extensible):
    EXT_meshopt_compression: MeshoptView = ABSENT
    KHR_meshopt_compression: MeshoptView = ABSENT


class View(msgspec.Struct, gc=False):
    buffer: Count
    byteLength: Count
    byteOffset: Count = 0
    byteStride: Annotated[int, Meta(ge=0, le=2**16)] = 0
    extensions: ViewExtensions = ABSENT


class SparseValues(Extensible):
    bufferView: Count
    byteOffset: Count = 0


class SparseIndices(SparseValues, kw_only=True):
    componentType: Literal[5121, 5123, 5125]


class Sparse(Extensible):
    count: Count
    indices: SparseIndices
    values: SparseValues


class Accessor(Extensible):
    componentType: Literal[5120, 5121, 5122, 5123, 5125, 5126]
    count: Count
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    bufferView: Count = 0
    byteOffset: Count = 0
    normalized: bool = False
    min: list[float] = ABSENT
    max: list[float] = ABSENT
    sparse: Sparse = ABSENT


class Draco(Extensible):
    bufferView: Count
    attributes: dict[str, Count]


class Mapping(Extensible):
    material: Count
    variants: list[Count]


class Variants(Extensible):
    mappings: list[Mapping]


class PrimitiveExtensions(Extensible):
    KHR_draco_mesh_compression: Draco = ABSENT
    KHR_materials_variants: Variants = ABSENT


class Primitive(msgspec.Struct, gc=False):
    attributes: dict[str, Count]
    indices: Count = 0
    material: Count = 0
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Count]] = ABSENT
    extensions: PrimitiveExtensions = ABSENT


class Mesh(Named):
    primitives: list[Primitive] = ABSENT
    weights: list[float] = ABSENT


class Instancing(Extensible):
    attributes: dict[str, Count]


class Lod(Extensible):
    ids: list[Count]


class Visibility(Extensible):
    visible: bool = True


class LightUse(Extensible):
    light: Count


class NodeExtensions(Extensible):
    EXT_mesh_gpu_instancing: Instancing = ABSENT
    KHR_lights_punctual: LightUse = ABSENT
    KHR_node_visibility: Visibility = ABSENT
    MSFT_lod: Lod = ABSENT


class Node(msgspec.Struct, gc=False):
    name: str = ""
    children: list[Count] = ABSENT
    mesh: Count = 0
    translation: Vec3 = ABSENT
    rotation: Vec4 = ABSENT
    scale: Vec3 = ABSENT
    matrix: Annotated[list[float], Meta(min_length=16, max_length=16)] = ABSENT
    weights: list[float] = ABSENT
    extensions: NodeExtensions = ABSENT


class Scene(Named):
    nodes: list[Count] = ABSENT


class Skin(Named):
    joints: list[Count]


class Pointer(Extensible):
    pointer: str


class TargetExtensions(Extensible):
    KHR_animation_pointer: Pointer = ABSENT


class Target(msgspec.Struct, gc=False):
    path: str
    extensions: TargetExtensions = ABSENT


class Channel(Extensible):
    sampler: Count
    target: Target


class Keyframes(Extensible):
    input: Count
    output: Count
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Animation(Named):
    channels: list[Channel]
    samplers: list[Keyframes]


class TextureTransform(Extensible):
    offset: Vec2 = ABSENT
    rotation: float = 0
    scale: Vec2 = ABSENT
    texCoord: Count = 0


class TextureUseExtensions(Extensible):
    KHR_texture_transform: TextureTransform = ABSENT


class TextureUse(msgspec.Struct, gc=False):
    index: Count
    texCoord: Count = 0
    scale: float = 1
    strength: float = 1
    extensions: TextureUseExtensions = ABSENT


class Pbr(Extensible):
    baseColorFactor: Vec4 = ABSENT
    metallicFactor: float = 1
    roughnessFactor: float = 1


class Factors(Extensible):
    transmissionFactor: float = 0
    thicknessFactor: float = 0
    emissiveStrength: float = 1


class MaterialExtensions(Extensible):
    KHR_materials_emissive_strength: Factors = ABSENT
    KHR_materials_transmission: Factors = ABSENT
    KHR_materials_volume: Factors = ABSENT
    MSFT_lod: Lod = ABSENT


class Material(msgspec.Struct, gc=False):
    name: str = ""
    pbrMetallicRoughness: Pbr = ABSENT
    emissiveFactor: Vec3 = ABSENT
    alphaMode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alphaCutoff: float = 0.5
    doubleSided: bool = False
    extensions: MaterialExtensions = ABSENT


class Sampler(Named):
    magFilter: Count = 0
    minFilter: Count = 0
    wrapS: Count = 0
    wrapT: Count = 0


class Image(Named):
    uri: str = ""
    mimeType: str = ""


class Lights(Extensible):
    lights: list[Named] = ABSENT


class RootExtensions(Extensible):
    KHR_lights_punctual: Lights = ABSENT


class Gltf(msgspec.Struct, gc=False):
    asset: Extensible
    accessors: list[Accessor] = ABSENT
    animations: list[Animation] = ABSENT
    buffers: list[Buffer] = ABSENT
    bufferViews: list[View] = ABSENT
    cameras: list[Named] = ABSENT
    images: list[Image] = ABSENT
    materials: list[Material] = ABSENT
    meshes: list[Mesh] = ABSENT
    nodes: list[Node] = ABSENT
    samplers: list[Sampler] = ABSENT
    scenes: list[Scene] = ABSENT
    skins: list[Skin] = ABSENT
    textures: list[Named] = ABSENT
    extensions: RootExtensions = ABSENT
    extensionsUsed: list[str] = ABSENT
    extensionsRequired: list[str] = ABSENT


def check_shape(value: Any, shape: Any, place: str = "") -> None:
    """Refuses a value that does not fit one of the classes above. `place` is where it stands in the file."""
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        where = (place + path.rstrip("`")).lstrip(".") or "the JSON"
        problem = problem[:1].lower() + problem[1:]
        advice = "Mend that value or export again."
        if re.search(r"`array` of length (<= )?\d", problem):
            advice = "Look for decimal commas, and export with decimal points."
        raise MeshbakeError(f"{where:.200}: {problem:.200}. {advice}") from None


def tidy(value: Any) -> Any:
    """The JSON without the harmless slips of exporters: null for absent, and 3.0 for 3. Extras stay as they are."""
    if isinstance(value, dict):
        present = {key: item for key, item in value.items() if item is not None or key == "extras"}
        return {key: item if key == "extras" else tidy(item) for key, item in present.items()}
    if isinstance(value, list):
        return [tidy(item) for item in value]
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**32
    return int(value) if is_whole else value


def without_keys(item: Json, *keys: str) -> Json:
    return {key: value for key, value in item.items() if key not in keys}


def copied(value: Value) -> Value:
    """A deep copy of JSON, many times faster than `copy.deepcopy`."""
    copy: Value = msgspec.json.decode(msgspec.json.encode(value))
    return copy
