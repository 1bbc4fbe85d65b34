"""What a file holds outside its nodes: scenes, clips, variants and game data."""

from ...gltf.document import Document
from ...gltf.extensions import VARIANTS, extended_objects, extension
from ...gltf.schema import Json
from ..json_values import canonical, first_change
from ..rules import Rules
from ..verdict import Difference
from .bounds import bounds_differences
from .extension_lists import extension_differences


def root_differences(source: Document, baked: Document, rules: Rules) -> list[Difference]:
    before = _root_data(source, rules)
    after = _root_data(baked, rules)
    found = [
        Difference(first_change({key: value}, {key: after[key]}), key)
        for key, value in before.items()
        if canonical(value) != canonical(after[key])
    ]
    for name, _ in sorted(_unknown_extensions(source, rules) - _unknown_extensions(baked, rules)):
        found.append(Difference(f"{name:.80}: one use of it is missing or changed", "game data"))
    found += extension_differences(source, baked, rules)
    found += bounds_differences(source, baked)
    return list(dict.fromkeys(found))


def _root_data(document: Document, rules: Rules) -> Json:
    def listed(collection: str, named: bool) -> Json:
        items = document.items(collection)
        return {"count": len(items)} | {
            f"[{index}]": {"name": item.get("name", "") if named else "", "game data": rules.game_data(item)}
            for index, item in enumerate(items)
        }

    return {
        "scenes": listed("scenes", named=rules.recorded) | {"default": document.json.get("scene", 0)},
        "animations": listed("animations", named=True),
        "variants": extension(document.json, VARIANTS).get("variants", []),
        "root data": rules.game_data(document.json),
        "asset data": rules.game_data(_without_record(document.json["asset"])),
    }


def _without_record(asset: Json) -> Json:
    """The record needs an object to stand in, so a bake moves other extras under a key of their own."""
    extras = asset.get("extras")
    if extras is None:
        return asset
    if not isinstance(extras, dict):
        return asset | {"extras": {"original": extras}}
    return asset | {"extras": {key: value for key, value in extras.items() if key != "meshbake"}}


def _unknown_extensions(document: Document, rules: Rules) -> set[tuple[str, str]]:
    """Each name with each content that it has somewhere."""
    of_objects = (rules.unknown_extensions(item) for item in extended_objects(document.json))
    return {(name, canonical(value)) for extensions in of_objects for name, value in extensions.items()}
