"""A scene before it is flattened."""

from dataclasses import dataclass

import numpy as np

from ..gltf.allowances import Allowance
from ..gltf.document import Document
from ..settings.options import Options
from ..support.arrays import Array
from .graph import Graph
from .keeps import Keeps
from .losses import Loss
from .materials import Traits, material_traits
from .patterns import Matcher


@dataclass(frozen=True)
class SceneDraft:
    """What `flatten` reads. The few passes that bear on which rows may merge, or on what is loaded, change this."""

    graph: Graph
    keeps: Keeps
    options: Options
    matcher: Matcher
    assets: Document  # as in Scene
    traits: Traits  # of the materials in `assets`
    depth_sorted: Array  # per material, the default one last: engines must be able to sort its meshes one by one
    unread_attributes: list[frozenset[str]] | None = None  # per primitive: those that are not loaded
    losses: tuple[Loss, ...] = ()
    allowances: tuple[Allowance, ...] = ()


def draft_scene(graph: Graph, keeps: Keeps, options: Options, matcher: Matcher) -> SceneDraft:
    """A draft in which nothing has changed yet."""
    traits = material_traits(graph.document.items("materials"))
    depth_sorted = traits.blended | np.append(keeps.blended_on_import, False)
    return SceneDraft(graph, keeps, options, matcher, graph.document.draft(), traits, depth_sorted)
