"""The edits to a single assertion that can only make it fail more often, such as a narrower exception."""

import builtins
import re

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.nodes import call, call_parts, keyword_of, word
from stages.toolkit.verify.syntax.effects import asserts, is_harmless, variables_set_by

_OPENS_A_FILE = re.compile(r"(^|\.)(open|read_text|write_text)$")
_EXPECTS_AN_EXCEPTION = re.compile(r"(pytest\.)?(raises|warns)")
_THROWS = re.compile(r"(assert([./]strict)?|s?t)\.(throws|throwsAsync|rejects)")
_PLAIN_PATTERN = re.compile(r"[^|*?+{}()\[\]\\^$]*")
_NEGATED = re.compile(r"^not$|\.not\.")
_STRICTER_NAMES = {("assert.equal", "assert.strictEqual"), ("assert.deepEqual", "assert.deepStrictEqual")}
_IN_STRICT_MODE = {
    "equal": "strictEqual",
    "notEqual": "notStrictEqual",
    "deepEqual": "deepStrictEqual",
    "notDeepEqual": "notDeepStrictEqual",
}


def is_stricter(old: CodeTree, new: CodeTree) -> bool:
    """Whether `new` is `old` after one of the edits that this module knows. Both are in normal form."""
    if _swaps_sides(old, new):
        return True
    if old.kind == new.kind == "name":
        return _is_stricter_name(old.text, new.text)
    if old.kind == new.kind == "assert_statement":
        return _implies(new.parts[-1], old.parts[-1])
    if old.kind != "call":
        return False
    if new.kind != "call":
        return _checks_the_error_of(old, new)
    rules = (_gains_an_argument, _expects_a_narrower_error, _has_a_stricter_matcher, _expects_a_real_nan, _plans_more)
    return any(rule(old, new) for rule in rules)


def _swaps_sides(old: CodeTree, new: CodeTree) -> bool:
    is_symmetric = len(old.parts) == 3 and old.parts[1] in map(word, ("==", "!=", "===", "!==", "is", "is not"))
    return is_symmetric and old.parts == new.parts[::-1]


def _is_stricter_name(old: str, new: str) -> bool:
    before, after = _outside_strict_mode(old), _outside_strict_mode(new)
    return before == after or (before, after) in _STRICTER_NAMES


def _outside_strict_mode(name: str) -> str:
    """Under `node:assert/strict`, `equal` is another name for `strictEqual`."""
    match = re.fullmatch(r"assert[/.]strict\.(\w+)", name)
    return f"assert.{_IN_STRICT_MODE.get(match[1], match[1])}" if match else name


def _implies(new: CodeTree, old: CodeTree) -> bool:
    """Whether one Python claim implies another, as `a is True` implies `a`."""
    if new.kind == "call":
        return _covers_more_items(old, new)
    if new.kind != "comparison_operator" or len(new.parts) != 3:
        return False
    value, operator, expected = new.parts
    is_a_literal = expected.kind in ("string", "number") or expected in (word("True"), word("False"))
    if operator not in (word("is"), word("==")):
        return False
    if old.parts == (value, word("is not"), word("None")):
        return is_a_literal
    if old.parts == (value, word("=="), expected):
        return expected.kind == "word"
    if old.parts == (word("not"), value):
        return expected in (word("False"), word("None"))
    return old == value and expected == word("True")


def _covers_more_items(old: CodeTree, new: CodeTree) -> bool:
    """`all(claim for item in [...])`, with more items."""
    match old.parts, new.parts:
        case (
            [CodeTree("name", "all"), CodeTree("generator_expression", _, [claim, loop])],
            [CodeTree("name", "all"), CodeTree("generator_expression", _, [new_claim, new_loop])],
        ) if claim == new_claim and loop.parts[:-1] == new_loop.parts[:-1]:
            items, new_items = loop.parts[-1], new_loop.parts[-1]
            return items.kind == new_items.kind == "list" and set(items.parts) <= set(new_items.parts)
    return False


def _checks_the_error_of(old: CodeTree, new: CodeTree) -> bool:
    """Go's `f()` became `if err := f(); err != nil { t.Error(err) }`."""
    match new:
        case CodeTree("if_statement", _, [_, CodeTree("short_var_declaration", _, [_, _, called]), condition, block]):
            only_fails = all(call_parts(statement)[0] == "t.Error" for statement in block.parts)
            return called == old and only_fails and not condition.holds("call")
    return False


def _gains_an_argument(old: CodeTree, new: CodeTree) -> bool:
    """The call gained a message to show, an error to expect, an encoding, or `zip`'s check of lengths."""
    callee, before, after = old.parts[0], old.parts[-1].parts, new.parts[-1].parts
    if old.parts[:-1] != new.parts[:-1] or not after or after[:-1] != before:
        return False
    added = after[-1]
    if keyword_of(added) == "encoding":
        return callee.mentions(_OPENS_A_FILE)
    if keyword_of(added) == "strict":
        return callee.text == "zip"
    if not asserts(callee) or not is_harmless(added, ()) or variables_set_by(added):
        return False
    if _matcher_of(old) == "toThrow":
        return not before and not callee.mentions(_NEGATED)
    if _THROWS.fullmatch(callee.text) and len(before) == 1 and added.kind != "function":
        return True
    if callee.mentions(_NEGATED) and not before:
        return False
    return added.kind in ("string", "template") or keyword_of(added) in ("match", "msg")


def _expects_a_narrower_error(old: CodeTree, new: CodeTree) -> bool:
    """`raises(Exception)` became `raises(KeyError)`, or its `match` became longer."""
    (name, before), (new_name, after) = call_parts(old), call_parts(new)
    if name != new_name or not _EXPECTS_AN_EXCEPTION.fullmatch(name) or not before or not after:
        return False
    allowed, now_allowed = (error.parts if error.kind == "list" else [error] for error in (before[0], after[0]))
    if not all(any(_is_subclass(narrow, wide) for wide in allowed) for narrow in now_allowed):
        return False
    match before[1:], after[1:]:
        case [], [pattern]:
            return keyword_of(pattern) == "match"
        case [pattern], [new_pattern] if keyword_of(pattern) == keyword_of(new_pattern) == "match":
            return _is_longer_pattern(pattern.parts[-1], new_pattern.parts[-1])
    return before[1:] == after[1:]


def _is_subclass(narrow: CodeTree, wide: CodeTree) -> bool:
    if narrow == wide:
        return True
    if narrow.kind != "name" or wide.kind != "name":
        return False
    narrow_class, wide_class = (getattr(builtins, tree.text, None) for tree in (narrow, wide))
    if isinstance(narrow_class, type) and isinstance(wide_class, type):
        return issubclass(narrow_class, wide_class)
    return wide.text in ("Exception", "BaseException") and not narrow.text.endswith("BaseException")


def _is_longer_pattern(old: CodeTree, new: CodeTree) -> bool:
    if old == new:
        return True
    are_plain = old.kind == new.kind == "string" and _PLAIN_PATTERN.fullmatch(new.text.strip("^$"))
    return bool(are_plain) and old.text in new.text


def _matcher_of(assertion: CodeTree) -> str:
    """`toBe` in `expect(a).toBe(b)`."""
    callee = assertion.parts[0]
    return callee.parts[-1].text if callee.kind == "member_expression" else ""


def _has_a_stricter_matcher(old: CodeTree, new: CodeTree) -> bool:
    subject = old.parts[0].parts[:-1]
    if not _matcher_of(old) or subject != new.parts[0].parts[:-1] or old.parts[0].mentions(_NEGATED):
        return False
    before, after = old.parts[-1].parts, new.parts[-1].parts
    match _matcher_of(old), _matcher_of(new):
        case "toEqual", "toStrictEqual" | "toBe":
            return before == after
        case "toBeTruthy", "toBe":
            return after == (word("true"),)
        case "toBeFalsy", "toBe":
            return after == (word("false"),)
        case "toHaveBeenCalled", "toHaveBeenCalledWith" | "toHaveBeenCalledOnce":
            return True
    return False


def _expects_a_real_nan(old: CodeTree, new: CodeTree) -> bool:
    """`expect(isNaN(a)).toBe(true)` now uses `Number.isNaN`, which is true of fewer values."""
    if _matcher_of(old) != "toBe" or old.parts[-1].parts != (word("true"),):
        return False
    _, *matcher = old.parts[0].parts
    match call_parts(old.parts[0].parts[0]):
        case "expect", [subject] if call_parts(subject)[0] == "isNaN":
            stricter = call("expect", call("Number.isNaN", *call_parts(subject)[1]))
            return new == old.with_parts(old.parts[0].with_parts(stricter, *matcher), old.parts[-1])
    return False


def _plans_more(old: CodeTree, new: CodeTree) -> bool:
    """`t.plan(2)` became `t.plan(3)`, to count an assertion that was added."""
    match call_parts(old), call_parts(new):
        case (name, [CodeTree("number", count)]), (new_name, [CodeTree("number", new_count)]) if name == new_name:
            is_a_plan = name.endswith(".plan") or name == "expect.assertions"
            return is_a_plan and count.isdecimal() and new_count.isdecimal() and float(new_count) > float(count)
    return False
