"""The record that holds all that Arcus knows of one language.

No field has a default, so a language that forgets one fails when it is imported. A part that does not apply is
written out as `()` or `None`. The shared code joins each field over all languages in `registry.LANGUAGES`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tree_sitter import Node

from stages.toolkit.project.languages.ecosystem import Ecosystem
from stages.toolkit.project.languages.tools import Tool
from stages.toolkit.project.runners.runner import Listener, Runner, SuiteRun
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.syntax.node_types import NodeTypes

# Given a manifest that supplies the dependencies and one that supplies the runner's settings, returns one with both.
# Returns None if the first has those settings already.
SettingsMerger = Callable[[str, str], str | None]


@dataclass(frozen=True, kw_only=True)
class FileNames:
    """Which files play which part. A name matches in any folder, and `*` stands for anything but a slash."""

    sources: tuple[str, ...]  # Suffixes.
    tests: tuple[str, ...]  # Patterns as in .gitignore, beyond the folders that hold tests in every language.
    runner_config: tuple[str, ...]  # Patterns as in .gitignore.
    manifests: tuple[str, ...]  # Names of the files that decide what is installed.
    lock_files: tuple[str, ...]  # Names.
    toolchain_pins: tuple[str, ...]  # Names of the files that choose the compiler's or interpreter's version.
    read_for_commands: tuple[str, ...]  # Names of the files whose text a `Layout` holds.
    settings_mergers: Mapping[str, SettingsMerger]  # For each manifest that can also hold a runner's settings.
    script_mergers: Mapping[str, SettingsMerger]  # For each that holds scripts, which are taken from the base.


@dataclass(frozen=True, kw_only=True)
class InlineTests:
    """How to find the tests that stand inside a source file, as Rust's do."""

    nodes: Callable[[Node], list[list[Node]]]
    outline: Callable[[str, Node], list[Definition]]


@dataclass(frozen=True, kw_only=True)
class DocExamples:
    """How to find the examples in documentation that run as tests."""

    find: Callable[[Node], list[tuple[str, str]]]  # Each line of them, without layout and as written.
    run_by_default: bool  # Else only where the runner's settings ask for it.


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """How to parse the language with tree-sitter."""

    grammars: Mapping[str, Callable[[], object]]  # By suffix.
    node_types: NodeTypes
    outline: Callable[[str, Node], list[Definition]]  # A test file's tests and helpers, with their skip marks.
    inline_tests: InlineTests | None
    doc_examples: DocExamples | None
    separator: str  # Between a test's scope and its name, as its runners print them.
    function_nodes: tuple[str, ...]
    branch_tokens: tuple[str, ...]  # The keywords and operators at which control branches.
    branch_nodes: tuple[str, ...]  # The named nodes at which it does.


@dataclass(frozen=True, kw_only=True)
class WeakeningSigns:
    """Where a change could make the tests or the checks easier. Each entry is a regular expression."""

    suppression_comments: tuple[str, ...]  # How a comment that silences a checker starts. Case is ignored.
    suppression_attributes: tuple[str, ...]  # The same for attributes, decorators and pragmas.
    check_commands: tuple[str, ...]  # The commands that test or check, as a script spells them.
    command_files: tuple[str, ...]  # The names of the files that hold such commands.
    settings_file_tools: tuple[str, ...]  # The tools with a settings file of their own, as its name spells them.
    shared_settings_files: tuple[str, ...]  # The names of the files that hold several tools' settings.
    settings_section_tools: tuple[str, ...]  # The tools with a section in one of those.
    runner_callbacks: tuple[str, ...]  # The names of the definitions that a runner obeys.
    harmless_callbacks: tuple[str, ...]  # Those of them that cannot change a result.
    runner_internals: tuple[str, ...]  # The names through which test code can steer its runner.
    startup_files: tuple[str, ...]  # The paths that are loaded ahead of the tests, or in place of what they import.
    test_detection: tuple[str, ...]  # Product code that asks whether it is being tested, or alters the runner.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Language:
    name: str
    # Its build decides which files are tests, and one file that does not compile stops the tests of others.
    is_compiled: bool
    files: FileNames
    ecosystem: Ecosystem
    runners: tuple[Runner, ...]
    listen: Callable[[SuiteRun], Listener] | None  # Attaches its reporters to a command that Arcus runs as typed.
    tools: tuple[Tool, ...]
    syntax: Syntax | None  # With None, its tests are compared line by line.
    weakening: WeakeningSigns

    def __repr__(self) -> str:
        return self.name
