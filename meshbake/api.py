"""The public functions. They never print or exit; bad input raises MeshbakeError."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from . import pipeline
from .auditing.figures import Audit
from .errors import MeshbakeError, MismatchError
from .gltf.document import Document
from .gltf.read import read
from .options import Options, parse_options
from .result import Result, check_output_name
from .verifying.verdict import Verdict

Source = str | os.PathLike[str] | bytes


def optimize(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    verify: bool = False,
    parts: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Result:
    """Bakes a scene, and saves it if `output` is given. The options are the fields of `Options`.

    With `verify`, a bake that differs from its source raises MismatchError, and nothing is written.
    `parts` names a file for the map from the output's triangles and instances to the source's nodes.
    """
    chosen = parse_options(options)
    if output is not None:
        check_output_name(Path(output))
    elif parts is not None:
        raise MeshbakeError("`parts` names a file to write beside `output`. Without one, read `result.parts`.")
    with _working_on(source) as name:
        result = pipeline.bake(_read(source, chosen), chosen, name)
    if verify:
        result.verdict = _compare(source, result.to_bytes(), chosen)
        if not result.verdict.same:
            heading = f"{name}: the bake differs from its source, so nothing was written."
            raise MismatchError([heading, *(difference.message for difference in result.verdict.differences)])
    if output is not None:
        result.save(output, parts)
    return result


def audit(source: Source, **options: Any) -> Audit:
    """Counts what a file costs as it is, and explains the draws that a bake with these options would leave."""
    chosen = parse_options(options)
    with _working_on(source) as name:
        return pipeline.examine(_read(source, chosen), chosen, name)


def verify(source: Source, baked: Source, *, root: str | os.PathLike[str] | None = None) -> Verdict:
    """Whether two files draw the same thing, however they are batched."""
    return _compare(source, baked, parse_options({"root": root or ""}))


def _compare(source: Source, baked: Source, options: Options) -> Verdict:
    from .verifying.compare import compare

    with _working_on(baked):
        after = _read(baked, options)
    with _working_on(source):
        return compare(_read(source, options), after)


def _read(source: Source, options: Options) -> Document:
    return read(source if isinstance(source, bytes) else Path(source), Path(options.root) if options.root else None)


@contextmanager
def _working_on(source: Source) -> Iterator[str]:
    """Names the file in errors. Pauses the garbage collector, which would scan the JSON over and over."""
    name = "<bytes>" if isinstance(source, bytes) else os.fsdecode(source).encode(errors="replace").decode()
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with np.errstate(all="ignore"):  # NaN and overflow in a file's numbers are looked for where they matter
            yield name
    except MeshbakeError as error:
        raise MeshbakeError(f"{name}: {error}") from None
    except RecursionError:
        raise MeshbakeError(f"{name}: its JSON is nested too deeply. Flatten its extras.") from None
    except MemoryError:
        raise MeshbakeError(f"{name}: needs more memory than is free. Split the scene into smaller files.") from None
    finally:
        if was_collecting:
            gc.enable()
