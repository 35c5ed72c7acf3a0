"""JavaScript's bare blocks, `{ ... }`, which give a few assertions variables of their own."""

import re
from dataclasses import replace

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.syntax.effects import asserts, is_harmless, variables_set_by
from stages.toolkit.verify.syntax.variables import with_numbered_parameters


def without_added_blocks(old: Definition, new: Definition) -> Definition:
    """`new` without the inner blocks that it gained, where they only declare their own variables and assert."""
    if new.body.kind != "block" or re.search(r"\bvar\b", new.source):  # A `var` reaches beyond its block.
        return new
    kept = [part for part in new.body.parts if part in old.body.parts or not _only_checks(part, old.body)]
    return new if len(kept) == len(new.body.parts) else replace(new, body=new.body.with_parts(*kept))


def only_added_blocks(old: Definition, new: Definition) -> Definition:
    """`new` with nothing but the blocks that `without_added_blocks` takes out."""
    kept = without_added_blocks(old, new).body.parts
    return replace(new, body=new.body.with_parts(*(_with_own_names(p) for p in new.body.parts if p not in kept)))


def _only_checks(block: CodeTree, old: CodeTree) -> bool:
    if block.kind != "block" or not all(map(_declares_or_asserts, block.parts)):
        return False
    block = _with_own_names(block)
    # A callback may change its parameter, which is now `$0_0` or the like, unless that could be an old variable.
    mutated = block.roots("mutated")
    if mutated and block.roots("name") & old.roots("bound"):
        return False
    if not all(re.fullmatch(r"\$\d+_\d+", name) for name in mutated):
        return False
    return is_harmless(block, [CodeTree("name", name) for name in old.roots("name", "bound", "mutated")])


def _declares_or_asserts(statement: CodeTree) -> bool:
    return statement.kind == "declaration" or (statement.kind == "call" and asserts(statement.parts[0]))


def _with_own_names(block: CodeTree) -> CodeTree:
    """Give the block's variables and parameters names that nothing outside it can have."""
    declarators = (part for statement in block.parts if statement.kind == "declaration" for part in statement.parts)
    own = {name for declarator in declarators if declarator.parts for name in variables_set_by(declarator.parts[0])}
    return with_numbered_parameters(block).renamed({name: f"own {name}" for name in own})
