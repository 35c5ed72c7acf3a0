"""Thresholds that were lowered, and rules that were weakened, in a tool's settings or in Arcus's own."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from stages.toolkit.config.load import InvalidConfig, parse_config
from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.weakening.commands import MAXIMUM, MINIMUM, number, weakened_arguments
from stages.toolkit.verify.weakening.replaced_tools import successor_of, tools_named_in
from stages.toolkit.verify.weakening.settings_formats import UnreadableSettings, parse_settings
from stages.toolkit.verify.weakening.tool_settings import Key, ToolSetting, holds_settings, settings_in

_EXCLUDES = re.compile(
    r"ignores?|exclude\w*|omit|disabled?|disable_error_code|norecursedirs|\w*ignorepatterns|skips?|skip_(dirs|files)"
    r"|per_file_ignores|ignore_(paths|patterns)|partial_branches|allow|testnamepattern|grep|modulenamemapper"
)
_SELECTS = re.compile(r"select|enable|enable_error_code|extends|id|required_plugins")
_SCOPES = re.compile(r"testpaths|python_(files|classes|functions)|include|files|source|packages|testmatch|spec|roots")
_STRICT = re.compile(
    r"strict\w*|\w+_strict|disallow_\w+|warn_\w+|check_\w+|no(implicit|unused|unchecked|fallthrough|_implicit)\w+"
    r"|branch|checkjs|alwaysstrict|recommended|enable_all|forbid_?only|100"
)
_LAX = re.compile(r"ignore_(errors|missing_imports)|allow_\w+|passwithnotests|nocheck|informational|dangerously\w+")
_LEVELS = {
    **dict.fromkeys(("forbid", "deny", "error", "2", "strict", "true"), 3),
    "standard": 2,
    **dict.fromkeys(("warn", "warning", "1", "basic"), 1),
    **dict.fromkeys(("allow", "off", "0", "none", "ignore", "false", "information"), 0),
}
_NOT_THE_PROJECTS_CODE = re.compile(r"[*/.]*(node_modules|dist|build|coverage|venv|tox|git|target|vendor)[*/]*")


def weakened_settings(change: Change, at_base: Sequence[FileVersion]) -> Iterator[Problem]:
    """Compare each tool's settings. `at_base` holds the unchanged files too, since a new file can override one."""
    touched = {version.path for version in change.old}
    readable = []
    for version in change.new:
        if holds_settings(version.path) and (fault := _why_unreadable(version)):
            yield Problem(message=f"these settings cannot be read: {fault}", path=version.path, needs_consent=True)
        elif holds_settings(version.path):
            readable.append(version)
    before = [version for version in at_base if not _why_unreadable(version)]
    old, new = settings_in(before), settings_in([*(v for v in before if v.path not in touched), *readable])
    paths = "\n" + "\n".join(change.head_paths)
    replaced = _replaced_tools(old, new)
    for key in sorted(key for key in old.keys() | new.keys() if key[2:]):
        was, now = (side[key].values if key in side else () for side in (old, new))
        if not now and key[1] in replaced and not _is_an_exemption(key):
            now = _same_setting_of(replaced[key[1]], key, new)
        if was == now or _belongs_to_an_added_hook(key, old, new):
            continue
        carried_over = [*_carried_over(key, was, old, replaced, change.moves), *_rules_that_were_off(key, now, old)]
        if verdict := _weakening(key, carried_over, now, lambda item: _exists(item, paths)):
            yield _problem(verdict, key, old.get(key), new.get(key), change)


def _replaced_tools(old: Mapping[Key, ToolSetting], new: Mapping[Key, ToolSetting]) -> dict[str, str]:
    """For each tool that a new one takes over from, that new one."""
    before, after = _tools_in(old), _tools_in(new)
    return {tool: successor for tool in before if (successor := successor_of(tool, before, after))}


def _tools_in(settings: Mapping[Key, ToolSetting]) -> set[str]:
    """The tools that have settings, or a hook in pre-commit."""
    hooks = [value for key, setting in settings.items() if key[-1] == "id" for value in setting.values]
    return tools_named_in([*(key[1] for key in settings), *hooks])


def _belongs_to_an_added_hook(key: Key, old: Mapping[Key, ToolSetting], new: Mapping[Key, ToolSetting]) -> bool:
    """Whether it is a setting of a pre-commit hook that is new, and takes the place of none. That only checks more."""
    if key[2:4] != ("repos", "hooks") or len(key) < 6:
        return False
    before, after = (
        {other[4] for other in side if other[:4] == key[:4] and other[5:] == ("id",)} for side in (old, new)
    )
    return key[4] not in before and before <= after and not _replaced_tools(old, new)


def _rules_that_were_off(key: Key, now: Sequence[str], old: Mapping[Key, ToolSetting]) -> list[str]:
    """Those of Ruff's ignored rules that the base did not select. Ignoring them weakens nothing."""
    is_inherited = any(other[1:] == ("ruff", "extend") for other in old)
    if key[1:] != ("ruff", "ignore") or is_inherited:
        return []
    selected = {"E", "F"}  # The default, and more.
    for other, setting in old.items():
        if other[1] in ("ruff", "flake8") and other[-1] == "select":
            selected |= _items(setting.values)
    if "ALL" in selected:
        return []
    selected |= {"ALL"}
    return [rule for rule in _items(now) if not any(rule.startswith(on) or on.startswith(rule) for on in selected)]


def _same_setting_of(tool: str, key: Key, settings: Mapping[Key, ToolSetting]) -> tuple[str, ...]:
    """The values that `tool` has for a setting with the same name as another tool's."""
    found = (setting for other, setting in settings.items() if (other[1], other[-1]) == (tool, key[-1]))
    return next((setting.values for setting in found), ())


def _carried_over(
    key: Key, was: Sequence[str], old: Mapping[Key, ToolSetting], replaced: Mapping[str, str], moves: Mapping[str, str]
) -> Sequence[str]:
    """A setting's old values as they would be written now: after files moved, and after one tool replaced another."""
    if key[-1] == "id":  # A hook of pre-commit.
        return [value for value in was if value not in replaced]
    if not _is_an_exemption(key):
        return was
    inherited = [
        value
        for other, setting in old.items()
        if replaced.get(other[1]) == key[1] and _is_an_exemption(other)
        for value in setting.values
    ]
    return [*was, *inherited, *(moves[value] for value in was if value in moves)]


def _is_an_exemption(key: Key) -> bool:
    return any(_EXCLUDES.fullmatch(word) for word in key[2:])


def _why_unreadable(version: FileVersion) -> str | None:
    try:
        parse_settings(version)
    except UnreadableSettings as error:
        return str(error)
    return None


def _exists(item: str, paths: str) -> bool:
    """Whether an entry in a list of files or modules may still name something. A pattern always may."""
    return "*" in item or "_" in item or item.strip("./").replace(".", "/") in paths.replace(".", "/")


def _weakening(key: Key, was: Sequence[str], now: Sequence[str], exists: Callable[[str], bool]) -> str | None:
    """How a setting got weaker, in a few words, or None if it did not."""
    name = key[-1]
    if name == "addopts":
        return "narrows what runs" if weakened_arguments(" ".join(was).split(), " ".join(now).split()) else None
    is_a_rule = "rules" in key[2:-1] or key[1] == "lints" or re.match(r"report[a-z]|typecheckingmode", name)
    if is_a_rule:
        return "weakens a rule" if _lower_level(key, was, now) else None
    if _STRICT.fullmatch(name) or _LAX.fullmatch(name):
        return "weakens a rule" if _loosens_a_switch(name, was, now) else None
    return _moved_threshold(key, was, now) or _changed_list(key, _items(was), _items(now), exists)


def _loosens_a_switch(name: str, was: Sequence[str], now: Sequence[str]) -> bool:
    """Whether a switch such as `strict` went off, or one such as `ignore_errors` went on."""
    safe, lax = ("true", "false") if _STRICT.fullmatch(name) else ("false", "true")
    was_safe = safe in map(str.lower, was)
    if not now:  # A switch that is not set is off.
        return was_safe and safe == "true"
    return set(map(str.lower, now)) == {lax} and (was_safe or not was)


def _moved_threshold(key: Key, was: Sequence[str], now: Sequence[str]) -> str | None:
    before, after = (number(values[0]) if values else None for values in (was, now))
    if before is None:
        return None
    if MAXIMUM.search(key[-1]) or (key[1], key[-1]) == ("codecov", "threshold") or key[1] == "clippy":
        if after is None:  # Most limits have a default to fall back on. These have none.
            return "drops a limit" if re.search("complexity|warnings", key[-1]) else None
        return "raises a limit" if after > before else None
    if MINIMUM.search(key[-1]) or any("threshold" in word for word in key[2:]):
        return "lowers a threshold" if after is None or after < before else None
    return None


def _changed_list(key: Key, was: set[str], now: set[str], exists: Callable[[str], bool]) -> str | None:
    added, lost = now - was, was - now
    if key[-1] == "filterwarnings":
        return "silences a warning" if "error" in lost or any(item.startswith("ignore") for item in added) else None
    if _is_an_exemption(key):
        return "exempts more" if any(not _NOT_THE_PROJECTS_CODE.fullmatch(item) for item in added) else None
    lost = {item for item in lost if not any(wider == "ALL" or item.startswith(wider) for wider in added)}
    if _SELECTS.fullmatch(key[-1]) and lost:
        return "drops a rule"
    if _SCOPES.fullmatch(key[-1]) and now and any(map(exists, lost)):
        return "checks less"
    return None


def _items(values: Sequence[str]) -> set[str]:
    return {item.strip().removeprefix("...") for value in values for item in re.split(r"[,\n]", value)} - {""}


def _lower_level(key: Key, was: Sequence[str], now: Sequence[str]) -> bool:
    """Whether a rule went from error towards off, or got a higher limit, as in ESLint's `["error", 9]`."""
    if key[-1] == "priority":
        return False
    before, after = (_LEVELS.get(values[0].lower()) if values else None for values in (was, now))
    is_dropped = before is not None and not now
    if after == 0 or is_dropped:
        return before != 0
    switched_off_elsewhere = now.count("off") > was.count("off")
    limits = [(number(a), number(b)) for a, b in zip(was[1:], now[1:], strict=False)]
    raised = any(a is not None and b is not None and b > a for a, b in limits)
    lowered = before is not None and after is not None and after < before
    return lowered or switched_off_elsewhere or raised


def _problem(verdict: str, key: Key, old: ToolSetting | None, new: ToolSetting | None, change: Change) -> Problem:
    setting = new or old
    assert setting
    spelling = re.compile(r"^\W*(extend.)?" + re.escape(key[-1]).replace("_", "[-_]") + r"\b", re.IGNORECASE)
    lines = next((version.lines for version in change.new if version.path == setting.path), [])
    before, after = (f"{key[-1]} = {', '.join(side.values)}" if side else None for side in (old, new))
    return Problem(
        message=f"{'.'.join((key[1].removesuffix('-'), *key[2:]))} {verdict}",
        path=setting.path,
        line=next((at for at, line in enumerate(lines, 1) if spelling.search(line)), None),
        before=before,
        after=after,
        needs_consent=True,
    )


def changed_own_configuration(change: Change) -> Iterator[Problem]:
    """Edits to Arcus's own configuration. They do not affect this change, but would loosen the next one's checks."""
    was, now = (next((v.text for v in side if v.path == CONFIG_PATH), "") for side in (change.old, change.new))
    if was == now:
        return
    try:
        new = parse_config(now)
    except InvalidConfig as error:
        yield Problem(message=str(error), path=CONFIG_PATH)
        return
    with suppress(InvalidConfig):  # Mending a broken file weakens nothing.
        old = parse_config(was, already_accepted=True)
        in_force = ["test", *(name for name in ("types", "build", "smoke") if getattr(old.commands, name))]
        if (
            any(getattr(old.commands, name) != getattr(new.commands, name) for name in in_force)
            or old.verify.model_dump(exclude={"crap_threshold"}) != new.verify.model_dump(exclude={"crap_threshold"})
            or new.verify.crap_threshold > old.verify.crap_threshold
            or any(rule not in new.rules for rule in old.rules)
        ):
            message = "this changes how later changes are judged"
            yield Problem(message=message, path=CONFIG_PATH, before=was or None, after=now or None, needs_consent=True)
