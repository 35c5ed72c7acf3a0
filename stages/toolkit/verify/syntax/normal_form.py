"""Rewrites code into one spelling of each idiom, so that what a linter or a migration respells compares as equal.

`self.assertEqual(a, b, "oops")` and `assert a == b` have the same normal form. So have `"{}!".format(a)` and `f"{a}!"`.
A rule belongs here only if both spellings fail for the same inputs.
"""

import re
from collections.abc import Callable

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.nodes import call, call_parts, keyword_of, word
from stages.toolkit.verify.syntax import rows, templates

_SYNONYMS = {
    **dict.fromkeys(("IOError", "EnvironmentError"), "OSError"),
    "datetime.UTC": "datetime.timezone.utc",
    "io.open": "open",
    "assertEquals": "assertEqual",
    "assertRaises": "pytest.raises",
    "assertWarns": "pytest.warns",
    "Number.parseInt": "parseInt",
    "Number.parseFloat": "parseFloat",
    "Number.NaN": "NaN",
    "Number.POSITIVE_INFINITY": "Infinity",
    "toThrowError": "toThrow",
    "toBeCalled": "toHaveBeenCalled",
    "toBeCalledWith": "toHaveBeenCalledWith",
    "toBeCalledTimes": "toHaveBeenCalledTimes",
    "t.Fatal": "t.Error",
    **{f"io/ioutil.{name}": f"io.{name}" for name in ("Discard", "ReadAll", "NopCloser")},
    **{f"io/ioutil.{name}": f"os.{name}" for name in ("ReadFile", "WriteFile")},
}
_UNITTEST_OPERATORS = {
    "assertEqual": "==",
    "assertNotEqual": "!=",
    "assertIs": "is",
    "assertIsNot": "is not",
    "assertIn": "in",
    "assertNotIn": "not in",
    "assertGreater": ">",
    "assertGreaterEqual": ">=",
    "assertLess": "<",
    "assertLessEqual": "<=",
}
_OPPOSITES = {"is": "is not", "in": "not in"}
# Assertions of node:assert, tape, tap and AVA, by how many arguments come before the message.
_RECEIVER = r"(assert([./]strict)?|s?\d?t|tt)\."
_MESSAGE_AFTER = {
    1: re.compile(rf"assert|{_RECEIVER}(ok|notOk|true|false|truthy|falsy|isTrue|isFalse)"),
    2: re.compile(rf"{_RECEIVER}(is|not|same|notSame|strictSame|match|equals?|(not|deep|strict)\w*Equals?)"),
}


def normal_form(tree: CodeTree) -> CodeTree:
    return tree.rewritten(_respelled)


def _respelled(tree: CodeTree) -> CodeTree:
    for rule in _RULES.get(tree.kind, ()):
        if (rewritten := rule(tree)) is not None:
            return rewritten
    return tree


def _synonym(tree: CodeTree) -> CodeTree:
    return tree._replace(text=_SYNONYMS.get(tree.text, re.sub(r"^global\.", "globalThis.", tree.text)))


def _comparison(left: CodeTree, operator: str, right: CodeTree) -> CodeTree:
    return CodeTree("comparison_operator", parts=(left, word(operator), right))


def _two_word_operator(tree: CodeTree) -> CodeTree:
    return word(tree.kind)


def _negation(tree: CodeTree) -> CodeTree:
    """`not a in b` is `a not in b`."""
    claim = tree.parts[-1]
    if claim.kind == "comparison_operator" and len(claim.parts) == 3 and claim.parts[1].text in _OPPOSITES:
        return _comparison(claim.parts[0], _OPPOSITES[claim.parts[1].text], claim.parts[2])
    return tree


def _unittest_assertion(tree: CodeTree) -> CodeTree | None:
    name, arguments = call_parts(tree)
    values = [argument for argument in arguments if keyword_of(argument) != "msg"]
    if any(value.kind in ("keyword_argument", "list_splat", "dictionary_splat") for value in values):
        return None
    match name, values:
        case "assertRaisesRegex", [error, pattern]:
            expected = CodeTree("keyword_argument", parts=(CodeTree("key", "match"), word("="), pattern))
            return call("pytest.raises", error, expected)
        case "assertTrue", [value, *_]:
            claim = value
        case "assertFalse", [value, *_]:
            claim = _negation(CodeTree("not_operator", parts=(word("not"), value)))
        case "assertIsNone", [value, *_]:
            claim = _comparison(value, "is", word("None"))
        case "assertIsNotNone", [value, *_]:
            claim = _comparison(value, "is not", word("None"))
        case "assertIsInstance", [value, kind, *_]:
            claim = call("isinstance", value, kind)
        case _, [left, right, *_] if name in _UNITTEST_OPERATORS:
            claim = _comparison(left, _UNITTEST_OPERATORS[name], right)
        case _:
            return None
    return CodeTree("assert_statement", parts=(word("assert"), claim))


def _without_message(tree: CodeTree) -> CodeTree | None:
    name, arguments = call_parts(tree)
    assertion = _MESSAGE_AFTER.get(len(arguments) - 1)
    if assertion and assertion.fullmatch(name) and arguments[-1].kind in ("string", "template"):
        return None if arguments[-1].holds("bound", "mutated") else call(name, *arguments[:-1])
    return None


def _needless_call(tree: CodeTree) -> CodeTree | None:
    name, arguments = call_parts(tree)
    match name, arguments:
        case "String.raw", _:
            return tree.parts[1] if tree.parts[1].kind == "string" else None
        case "cast" | "typing.cast", [_, value]:
            return value
        case "list" | "tuple" | "dict", []:
            return CodeTree("list")
        case "dict", _ if all(map(keyword_of, arguments)):
            pairs = (CodeTree("pair", parts=(each.parts[0], word(":"), each.parts[-1])) for each in arguments)
            return CodeTree("list", parts=tuple(pairs))
        case "int", [CodeTree("number", digits) as literal] if digits.isdecimal():
            return literal
        case "super", [_, CodeTree("name", "self")]:
            return call("super")
        case "zip", [*values, last] if keyword_of(last) == "strict" and last.parts[-1] == word("False"):
            return call("zip", *values)
    return None


def _discarded_value(tree: CodeTree) -> CodeTree | None:
    """`_ = f()` is `f()`."""
    targets = tree.parts[0].parts or tree.parts[:1]
    return tree.parts[-1] if all(target == CodeTree("bound", "_") for target in targets) else None


def _without_cause(tree: CodeTree) -> CodeTree | None:
    """`raise a from None` raises what `raise a` does."""
    return tree.with_parts(*tree.parts[:-2]) if tree.parts[-2:] == (word("from"), word("None")) else None


def _statements(block: CodeTree) -> CodeTree:
    """A block without `void` before a statement or Go's `row := row`, and with Python's `1 / 0` as a `raise`."""
    kept = []
    for statement in block.parts:
        match statement:
            case CodeTree("unary_expression", _, [CodeTree("word", "void"), value]):
                kept.append(value)
            case CodeTree("short_var_declaration", _, [target, _, value]) if value == CodeTree("name", target.text):
                pass
            case CodeTree("binary_operator", _, [CodeTree("number"), CodeTree("word", "/"), CodeTree("number", "0")]):
                kept.append(CodeTree("raise_statement", parts=(word("raise"), CodeTree("name", "ZeroDivisionError"))))
            case _:
                kept.append(rows.in_case_table(statement))
    return block.with_parts(*kept)


def _nested_with(tree: CodeTree) -> CodeTree | None:
    """`with a:` around nothing but `with b:` is `with a, b:`."""
    match tree.parts:
        case [start, outer, colon, CodeTree("block", _, [CodeTree("with_statement", _, [_, inner, _, body])])]:
            return tree.with_parts(start, outer.with_parts(*outer.parts, *inner.parts), colon, body)
    return None


def _nested_if(tree: CodeTree) -> CodeTree | None:
    """Python's `if a:` around nothing but `if b:` is `if a and b:`, where neither has an `else`."""
    match tree.parts:
        case [start, outer, CodeTree("word", ":"), CodeTree("block", _, [CodeTree("if_statement") as nested])]:
            if len(nested.parts) == 4:
                _, inner, colon, body = nested.parts
                both = CodeTree("boolean_operator", parts=(outer, word("and"), inner))
                return tree.with_parts(start, both, colon, body)
    return None


def _quoted_member(tree: CodeTree) -> CodeTree | None:
    """JavaScript's `a["b"]` is `a.b`."""
    match tree.parts:
        case [CodeTree("name", owner), CodeTree("string", member)] if member.isidentifier():
            return CodeTree("name", f"{owner}.{member}")
    return None


def _new_error(tree: CodeTree) -> CodeTree | None:
    """`new TypeError(a)` is `TypeError(a)`."""
    is_error = len(tree.parts) == 3 and re.fullmatch(r"(Type|Range|Syntax)?Error", tree.parts[1].text)
    return CodeTree("call", parts=tree.parts[1:]) if is_error else None


def _empty_interface(tree: CodeTree) -> CodeTree | None:
    return CodeTree("name", "any") if len(tree.parts) == 1 else None


def _plain_class(tree: CodeTree) -> CodeTree:
    """`class A(object)` is `class A`."""
    no_bases = (CodeTree("arguments"), CodeTree("arguments", parts=(CodeTree("name", "object"),)))
    return tree.with_parts(*(part for part in tree.parts if part not in no_bases))


def _forwarding_lambda(tree: CodeTree) -> CodeTree | None:
    """`lambda a: f(a)` is `f`."""
    match tree.parts:
        case [_, CodeTree("lambda_parameters", _, parameters), _, CodeTree("call", _, [callee, arguments])] if (
            callee.kind == "name" and arguments.parts == parameters and not callee.text.startswith("$")
        ):
            return callee
    return None


def _arrow_with_a_value(tree: CodeTree) -> CodeTree | None:
    """`a => b` is `a => { return b }`."""
    match tree.parts:
        case [CodeTree("formal_parameters") as parameters, value] if value.kind != "block":
            returned = CodeTree("return_statement", parts=(word("return"), value))
            return tree.with_parts(parameters, CodeTree("block", parts=(returned,)))
    return None


def _unused_error(tree: CodeTree) -> CodeTree | None:
    """`catch (error) {}` is `catch {}` if the error is not read."""
    match tree.parts:
        case [start, CodeTree("formal_parameters", _, [error]), body] if error.text and not body.reads(error.text):
            return tree.with_parts(start, body)
    return None


# By kind of node. The first rule that does not return None is applied.
_RULES: dict[str, tuple[Callable[[CodeTree], CodeTree | None], ...]] = {
    "name": (_synonym,),
    "member": (_synonym,),
    "mutated": (_synonym,),
    "not in": (_two_word_operator,),
    "is not": (_two_word_operator,),
    "not_operator": (_negation,),
    "call": (_unittest_assertion, _without_message, _needless_call, templates.format_call, rows.in_mapped_list),
    "string": (templates.interpolated_string,),
    "concatenated_string": (templates.interpolated_string,),
    "template_string": (templates.interpolated_string,),
    "binary_operator": (templates.percent_format, templates.concatenation),
    "binary_expression": (templates.concatenation,),
    "assignment": (_discarded_value,),
    "assignment_statement": (_discarded_value,),
    "raise_statement": (_without_cause,),
    "block": (_statements,),
    "with_statement": (_nested_with,),
    "if_statement": (_nested_if,),
    "subscript_expression": (_quoted_member,),
    "new_expression": (_new_error,),
    "interface_type": (_empty_interface,),
    "class_definition": (_plain_class,),
    "function": (_forwarding_lambda, _arrow_with_a_value),
    "catch_clause": (_unused_error,),
}
