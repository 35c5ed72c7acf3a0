"""Splits a test file that Arcus has no grammar for into pieces that a formatter or a reworded comment leaves alone."""

import re

from stages.toolkit.verify.change import FileVersion

_C_FAMILY = {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".java", ".kt", ".cs", ".scala", ".swift"}
_HASH_COMMENTS = {".rb", ".sh", ".bash", ".cmake", ".am"}
_BUILD_FILES = {"CMakeLists.txt", "Makefile.am", "meson.build"}
_C_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/|^[ \t]*\#\s*if\s+0\b.*?^[ \t]*\#\s*(?:endif|else)\b|^[ \t]*\#\s*include[^\n]*)
    | (?P<directive>^[ \t]*\#(?:\\\n|[^\n])*)
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \w+ | \S""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def pieces_of(version: FileVersion) -> list[str]:
    """The statements of a C-like file, the words of a build file, or the lines of any other."""
    if version.suffix in _C_FAMILY:
        return _statements(version.text)
    lines = [line.strip() for line in version.lines]
    if version.suffix in _HASH_COMMENTS or version.name in _BUILD_FILES:
        lines = [line for line in lines if not line.startswith("#") or line.startswith("#!")]
    if version.name in _BUILD_FILES:  # A new test is often one more word in a list.
        return [word for line in lines for word in re.findall(r"[^\s()\\]+", line)]
    return [line.rstrip(",") for line in lines if line]


def _statements(text: str) -> list[str]:
    """Without comments, includes, layout, or code under `#if 0`. Each entry of a list in braces is a piece too."""
    statements: list[list[str]] = [[]]
    open_brackets = 0
    for token in _C_TOKEN.finditer(text):
        if token["comment"]:
            continue
        open_brackets += {"(": 1, ")": -1}.get(token[0], 0)
        if token["directive"]:
            statements += [token[0].split(), []]
        elif token[0] in (";", "{", "}") or (token[0] == "," and not open_brackets):
            statements.append([])
        else:
            statements[-1].append(token[0])
    return [" ".join(tokens) for tokens in statements if tokens]
