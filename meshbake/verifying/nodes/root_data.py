"""What a file holds outside its nodes: scenes, clips, variants and game data."""

from ...gltf.document import Document
from ...gltf.extensions import VARIANTS, extended_objects, extension
from ...gltf.schema import Json
from ..json_values import canonical, first_change
from ..rules import Rules
from ..verdict import Difference
from .declarations import declaration_differences


def content_differences(source: Document, baked: Document, rules: Rules) -> list[Difference]:
    before = _contents(source, rules)
    after = _contents(baked, rules)
    found = [
        Difference(first_change({key: value}, {key: after[key]}), key)
        for key, value in before.items()
        if canonical(value) != canonical(after[key])
    ]
    for name, _ in sorted(_unknown_extensions(source, rules) - _unknown_extensions(baked, rules)):
        found.append(Difference(f"{name:.80}: one use of it is missing or changed", "game data"))
    return list(dict.fromkeys(found + declaration_differences(source, baked, rules)))


def _contents(document: Document, rules: Rules) -> Json:
    def listed(collection: str, named: bool) -> Json:
        items = document.items(collection)
        return {"count": len(items)} | {
            f"[{index}]": {"name": item.get("name", "") if named else "", "game data": rules.game_data(item)}
            for index, item in enumerate(items)
        }

    asset = document.json["asset"]
    extras = asset.get("extras")
    # The record needs an object to stand in, so other extras move under a key of their own.
    extras = extras if isinstance(extras, dict) else {} if extras is None else {"original": extras}
    return {
        "scenes": listed("scenes", named=rules.recorded) | {"default": document.json.get("scene", 0)},
        "animations": listed("animations", named=True),
        "variants": extension(document.json, VARIANTS).get("variants", []),
        "root data": rules.game_data(document.json),
        "asset data": rules.game_data(asset | {"extras": {k: v for k, v in extras.items() if k != "meshbake"}}),
    }


def _unknown_extensions(document: Document, rules: Rules) -> set[tuple[str, str]]:
    found = (rules.unknown_extensions(item) for item in extended_objects(document.json))
    return {(name, canonical(value)) for extensions in found for name, value in extensions.items()}
