"""Finds the classes and functions that a change moves from one Python module of the product to another."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from stages.toolkit.syntax.code_tree import CodeTree, text_of
from stages.toolkit.verify.change import Change, FileVersion


def moved_names(change: Change) -> dict[str, str]:
    """The old full name of each, by its new one: `{"shop.money.Price": "shop.cart.Price"}`."""
    before, after = _modules_by_name(change.old, change.base_paths), _modules_by_name(change.new, change.head_paths)
    moved = {}
    for name in before.keys() & after.keys():
        left, entered = before[name] - after[name], after[name] - before[name]
        if len(left) == len(entered) == 1:
            moved[f"{entered.pop()}.{name}"] = f"{left.pop()}.{name}"
    return moved


def with_old_names(body: CodeTree, moved: Mapping[str, str]) -> CodeTree:
    """Write each full name as it was before the move."""

    def as_before(tree: CodeTree) -> CodeTree:
        for new, old in moved.items():
            if tree.kind == "name" and f"{tree.text}.".startswith(f"{new}."):
                return CodeTree("name", old + tree.text.removeprefix(new))
        return tree

    return body.rewritten(as_before) if moved else body


def _modules_by_name(versions: list[FileVersion], paths: Collection[str]) -> dict[str, set[str]]:
    """The modules that define each top-level class or function."""
    packages = {PurePosixPath(path).parent for path in paths if path.endswith("/__init__.py")}
    modules = defaultdict(set)
    for version in versions:
        if version.suffix != ".py" or version.test_side or not version.source:
            continue
        for statement in version.source.root.children:
            node = statement.child_by_field_name("definition") or statement
            if node.type in ("class_definition", "function_definition"):
                modules[text_of(node.child_by_field_name("name"))].add(_module_name(version.path, packages))
    return modules


def _module_name(path: str, packages: set[PurePosixPath]) -> str:
    file = PurePosixPath(path)
    parts = [] if file.stem == "__init__" else [file.stem]
    for folder in file.parents:
        if folder not in packages:
            break
        parts.insert(0, folder.name)
    return ".".join(parts)
