"""What the node types of one tree-sitter grammar mean, in terms that all languages share."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True, eq=False)
class NodeTypes:
    ignored: tuple[str, ...]  # They do not change what the code does. Comments and brackets need no listing.
    transparent: tuple[str, ...]  # With one child, they mean the same as that child.
    type_casts: tuple[str, ...]  # A value, then a type.
    names: tuple[str, ...]
    numbers: tuple[str, ...]
    members: tuple[str, ...]  # `a.b`
    indexes: tuple[str, ...]  # `a[b]`
    attributes: tuple[str, ...]  # Decorators and annotations, which may silence a checker.
    shared_kinds: Mapping[str, str]  # Those that a `CodeTree` calls block, call, arguments, list or function.
    targets: Mapping[str, str]  # For each that gives something a value, the field that is written to.
    rows: Mapping[str, str]  # For each loop, the field that lists its cases.
    type_annotations: Mapping[str, str]  # For each that can declare a type, the field that holds it.
    shorthands: Mapping[str, str]  # For each short form such as `{a}`, the type of its long form.
