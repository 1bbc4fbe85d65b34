"""The ways to store geometry. A new one is a file with a subclass of `Codec`, and a line in `CODECS`.

The options and `meshbake --help` read this file, so it imports no codec, and with that no numpy.
"""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .codec import Codec

# Fields of `Engine` that must be true, each with what to tell a user whose engine lacks it.
NEEDS_QUANTIZATION = {"quantization": "Leave one of the two out"}
NEEDS_MESHOPT = NEEDS_QUANTIZATION | {"meshopt": "Use draco or quantize"}
NEEDS_KHR_MESHOPT = NEEDS_MESHOPT | {"khr_meshopt": "Use meshopt"}


class Registration(NamedTuple):
    path: str  # module:class
    engine_needs: dict[str, str] = NEEDS_QUANTIZATION

    def unmet_need(self, engine: object) -> str:
        """What to do instead, or nothing if the engine reads this codec."""
        remedies = (remedy for feature, remedy in self.engine_needs.items() if not getattr(engine, feature))
        return next(remedies, "")


CODECS = {
    "none": Registration("meshbake.codecs.none:Uncompressed", engine_needs={}),
    "quantize": Registration("meshbake.codecs.quantize:Quantize"),
    "meshopt": Registration("meshbake.codecs.meshopt:ExtMeshopt", NEEDS_MESHOPT),
    "meshopt-ext": Registration("meshbake.codecs.meshopt:ExtMeshopt", NEEDS_MESHOPT),
    "meshopt-khr": Registration("meshbake.codecs.meshopt:KhrMeshopt", NEEDS_KHR_MESHOPT),
    "draco": Registration("meshbake.codecs.draco:Draco"),
}
FOR_DOWNLOADS = "meshopt"  # where nobody chose: its decoder is a small fraction of Draco's
WITHOUT_DECODER = "quantize"


@cache
def load_codec(name: str) -> "Codec":
    from pkgutil import resolve_name

    codec: Codec = resolve_name(CODECS[name].path)()
    return codec


def readable_choice(name: str, engine: object) -> str:
    """That codec, or one without a decoder if the engine cannot read it."""
    return WITHOUT_DECODER if CODECS[name].unmet_need(engine) else name


def codec_decoders() -> dict[str, str]:
    """The decoder that a game must give its loader, for each extension that a codec writes."""
    codecs = [load_codec(name) for name in CODECS]
    return {codec.extension: codec.decoder for codec in codecs if codec.decoder}
