"""Reads `.pre-commit-config.yaml` into hooks that can each be installed and run alone."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from stages.toolkit.project.checks.known_hooks import known_hook
from stages.toolkit.project.checks.look_inside import look_inside
from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.shell import is_plain, split

HOOKS_FILE = ".pre-commit-config.yaml"
MAX_HOOKS = 100
TEXT_SETTINGS = ("id", "name", "alias", "entry", "language", "files", "exclude")
LIST_SETTINGS = ("args", "types", "types_or", "exclude_types", "additional_dependencies")
SWITCHES = ("always_run", "pass_filenames", "require_serial")
NOT_ABOUT_FILES = ("no-commit-to-branch",)
FIX_FLAGS = {"--fix", "--write", "--write-changes", "-w", "--in-place"}


@dataclass(frozen=True)
class HookSource:
    """One way to get a hook."""

    config: dict[str, Any]  # A whole pre-commit configuration, with only this hook.
    # With a language, Arcus installs these packages. With none, pre-commit installs whatever the hook needs.
    language: str = ""
    packages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hook:
    name: str  # Its id, with a number added if an earlier hook has the same.
    ids: tuple[str, ...]  # Its id and its alias, by which CI chooses or skips it.
    entry: str  # Empty if only its repository knows.
    stages: tuple[str, ...]
    sources: tuple[HookSource, ...]  # The first that can be installed is used. None if the file is invalid.
    python: str = ""  # Its `language_version`.
    may_fix: bool = True
    per_file: bool = False
    uses_project: bool = False  # It runs a program from the project's own environment.

    def is_among(self, names: Collection[str]) -> bool:
        return any(name in names for name in self.ids)


def read_hooks(layout: Layout) -> list[Hook]:
    """All but those that run the tests, or that look at something other than the files."""
    if layout.has("", HOOKS_FILE) and "repos" not in layout.table("", HOOKS_FILE):
        return [Hook("pre-commit", ids=(), entry="", stages=(), sources=(), may_fix=False)]
    seen: Counter[str] = Counter()
    hooks: list[Hook] = []
    for repository, settings in _entries(layout):
        if len(hooks) < MAX_HOOKS and (hook := _hook(layout, repository, settings)):
            seen[hook.name] += 1
            hooks.append(hook if seen[hook.name] == 1 else replace(hook, name=f"{hook.name}.{seen[hook.name]}"))
    return hooks


def _entries(layout: Layout) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    for repository in map(mapping, items(layout.table("", HOOKS_FILE).get("repos"))[:MAX_HOOKS]):
        if _text(repository, "repo") not in ("", "meta"):
            for settings in map(mapping, items(repository.get("hooks"))[:MAX_HOOKS]):
                if _text(settings, "id") not in ("", *NOT_ABOUT_FILES):
                    yield repository, settings


def _hook(layout: Layout, repository: dict[str, Any], written: dict[str, Any]) -> Hook | None:
    whole = layout.table("", HOOKS_FILE)
    settings = _typed(written)
    hook = Hook(
        name=re.sub(r"[^\w-]", "-", settings["id"], flags=re.ASCII)[:60],
        ids=tuple(filter(None, [settings["id"], settings.get("alias")])),
        entry=settings.get("entry", ""),
        stages=tuple(strings(written.get("stages")) or strings(whole.get("default_stages"))),
        sources=(),
        python=_text(written, "language_version") or _text(mapping(whole, "default_language_version"), "python"),
    )
    if repository["repo"] == "local":
        return _local(layout, hook, settings)
    fetched = HookSource(_config(layout, settings, repo=repository["repo"], rev=_text(repository, "rev")))
    known = known_hook(repository["repo"], settings["id"])
    if known is None:
        return replace(hook, sources=(fetched,))
    settings = {"name": hook.name, "entry": known.entry, **known.settings, "language": known.language, **settings}
    sources = [fetched]
    if version := _version(layout, _text(repository, "rev")):
        pin = f"{known.package}{'==' if known.language == 'python' else '@'}{version}"
        extra = settings.get("additional_dependencies", ())
        is_pinned_there = any(re.match(rf"{re.escape(known.package)}(@|==)", package) for package in extra)
        sources.insert(0, _from_packages(layout, settings, () if is_pinned_there else (pin,)))
    may_fix = known.role == "fixes" or bool(FIX_FLAGS & {*settings.get("args", ())})
    return replace(hook, entry=settings["entry"], sources=tuple(sources), may_fix=may_fix, per_file=known.per_file)


def _local(layout: Layout, hook: Hook, settings: dict[str, Any]) -> Hook | None:
    language = settings.get("language")
    if language in ("pygrep", "fail"):
        source = HookSource(_config(layout, settings, repo="local"))
        return replace(hook, entry="", sources=(source,), may_fix=False, per_file=True)
    steps = look_inside(layout, split(hook.entry))
    if any(map(runner_of, steps)):
        return None
    # `uv run mypy` would install first. What it runs is on the sandbox's PATH already.
    if is_plain(hook.entry) and len(steps) == 1 and not (steps[0].folder or steps[0].env):
        hook = replace(hook, entry=" ".join(steps[0].words))
        settings = {**settings, "entry": hook.entry}
    if language in ("python", "node") and settings.get("additional_dependencies"):
        return replace(hook, sources=(_from_packages(layout, settings),))
    if language in ("python", "node", "unsupported"):
        settings = {**settings, "language": "system"}
    return replace(hook, sources=(HookSource(_config(layout, settings, repo="local")),), uses_project=True)


def _from_packages(layout: Layout, settings: dict[str, Any], own: tuple[str, ...] = ()) -> HookSource:
    packages = (*own, *settings.get("additional_dependencies", ()))
    installed = {**settings, "language": "system", "additional_dependencies": []}
    return HookSource(_config(layout, installed, repo="local"), settings["language"], packages)


def _config(layout: Layout, settings: dict[str, Any], **repository: str) -> dict[str, Any]:
    whole = layout.table("", HOOKS_FILE)
    filters = {name: _text(whole, name) for name in ("files", "exclude") if _text(whole, name)}
    # Whether CI runs the hook's stage has been settled by now.
    return {**filters, "repos": [{**repository, "hooks": [{**settings, "stages": ["manual"]}]}]}


def _typed(written: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide what a hook does. A layout holds every YAML value as text, so switches are converted."""
    settings: dict[str, Any] = {name: written[name] for name in TEXT_SETTINGS if isinstance(written.get(name), str)}
    for name in LIST_SETTINGS:
        if isinstance(written.get(name), list):
            settings[name] = [word for word in written[name] if isinstance(word, str)]
    for name in SWITCHES:
        if name in written:
            settings[name] = _text(written, name).lower() in ("true", "yes", "on")
    return settings


def _version(layout: Layout, rev: str) -> str:
    """The package's version. `pre-commit autoupdate --freeze` writes a commit, and its tag in a comment."""
    frozen = re.search(rf"{re.escape(rev)}['\"]?[ \t]*#[ \t]*(?:frozen:)?[ \t]*(\S+)", layout.text("", HOOKS_FILE))
    for tag in (rev, frozen[1] if frozen else ""):
        if version := re.fullmatch(r"v?(\d+\.\d[\w.-]*)", tag):
            return version[1]
    return ""


def _text(table: dict[str, Any], name: str) -> str:
    value = table.get(name)
    return value if isinstance(value, str) else ""
