"""Reads shell scripts just far enough to find the simple commands in them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

WORD = r"""(?:\$\{\{(?:(?!\$\{\{).)*?\}\}|\$\([^()]*\)|`[^`]*`|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>()])++"""
TOKEN = re.compile(
    rf"(?P<comment>#[^\n]*)|(?P<redirect>(?:\d?|&)[<>]+&?[ \t]*(?:{WORD})?)|(?P<word>{WORD})|&&|\|\||\S|\n"
)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
SEPARATORS = ("&&", ";", "\n")
KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "for", "case", "{", "!")


@dataclass(frozen=True)
class ShellCommand:
    words: tuple[str, ...]  # As typed, quotes and all.
    folder: str = ""
    source: str = ""
    env: tuple[str, ...] = ()  # NAME=value, as typed.
    via: tuple[str, ...] = ()  # The package scripts or make targets that led here.
    # The call of a shell script, make target or just recipe that it was found inside, and the files read on the way.
    caller: "ShellCommand | None" = field(default=None, compare=False)
    read_from: tuple[str, ...] = field(default=(), compare=False)
    # The call of the outermost package.json script, in its own package, that it was found inside.
    package_script: "ShellCommand | None" = field(default=None, compare=False)

    @cached_property
    def argv(self) -> tuple[str, ...]:
        return tuple(map(_unquoted, self.words))

    @property
    def script(self) -> str:
        return " ".join([*self.env, *self.words])

    @property
    def from_root(self) -> str:
        return f"(cd {shlex.quote(self.folder)} && {self.script})" if self.folder else self.script

    @property
    def is_in_a_script(self) -> bool:
        """Whether it is one line of a shell script or just recipe, and so may need the lines around it."""
        return any(not path.endswith("Makefile") for path in self.read_from)

    def starts_with(self, *words: str) -> bool:
        return self.argv[: len(words)] == words

    def with_words(self, words: Sequence[str]) -> Self:
        return replace(self, words=tuple(words))

    def plus(self, *arguments: str) -> Self:
        return self.with_words([*self.words, *map(shlex.quote, arguments)])

    def without(self, flags: Sequence[str] = (), options: Sequence[str] = ()) -> Self:
        """Drop these flags, and these options with their values."""
        kept = []
        for word, argument, before in zip(self.words, self.argv, ("", *self.argv), strict=False):
            if argument.partition("=")[0] not in (*flags, *options) and before not in options:
                kept.append(word)
        return self.with_words(kept)

    def values(self, *options: str) -> list[str]:
        """What these options are given, as `--name value` or `--name=value`."""
        spaced = [value for name, value in zip(self.argv, self.argv[1:], strict=False) if name in options]
        return spaced + [value for name, _, value in (a.partition("=") for a in self.argv) if name in options and value]


def join(folder: str, path: str) -> str:
    """A path from the repository's root, which itself is the empty string."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def split(script: str, folder: str = "", source: str = "") -> list[ShellCommand]:
    """The simple commands, with `cd` and `export` applied. What follows `|` or `||` is left out."""
    commands = []
    exported: list[str] = []
    outer_folders = []
    for words, ending in _simple_commands(script):
        while words and words[0] in KEYWORDS:
            del words[0]
        count = next((n for n, word in enumerate(words) if not ASSIGNMENT.match(word)), len(words))
        env, words = words[:count], words[count:]
        if words[:1] == ["cd"] and len(words) == 2:
            folder = join(folder, _unquoted(words[1]))
        elif words[:1] in (["export"], []):
            exported += [*env, *filter(ASSIGNMENT.match, words)]
        else:
            commands.append(ShellCommand(tuple(words), folder, source, (*exported, *env)))
        if ending == "(":
            outer_folders.append(folder)
        elif ending == ")" and outer_folders:
            folder = outer_folders.pop()
    return commands


def is_plain(script: str) -> bool:
    """Whether `split` loses nothing of the script."""
    tokens = [token for token in _tokens(script) if token.lastgroup != "comment"]
    return all(t[0] in SEPARATORS or (t.lastgroup == "word" and t[0] not in KEYWORDS) for t in tokens)


def _tokens(script: str) -> Iterator[re.Match[str]]:
    return TOKEN.finditer(script.replace("\r\n", "\n").replace("\\\n", " "))


def _simple_commands(script: str) -> Iterator[tuple[list[str], str]]:
    """The words of each command, with the token that ends it."""
    words: list[str] = []
    skipping = False
    for token in _tokens(script + "\n"):
        if token.lastgroup == "word" and not skipping:
            words.append(token[0])
        elif token.lastgroup is None:
            yield words, token[0]
            words, skipping = [], token[0] in ("|", "||")


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
