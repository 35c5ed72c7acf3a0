"""The commands behind a package.json script, in one package or across a workspace."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from shlex import quote

from stages.toolkit.project.languages.javascript.package_json import package_manager
from stages.toolkit.project.layout import Layout, mapping, strings
from stages.toolkit.project.shell import ShellCommand, join, split

MANAGERS = ("npm", "pnpm", "yarn", "bun")
TASK_RUNNERS = ("turbo", "lerna", "nx")
SEQUENCERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
EVERY_PACKAGE = {"-r", "--recursive", "--workspaces", "-ws", "workspaces"}
FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
FILTER_OPTIONS = ("--workspace", "--filter", "-F", "--scope", "workspace")
FILLERS = ("run", "run-script", "run-many", "workspaces", "foreach")
BUILD = "build"  # This script is run whole, so its commands are not listed.
BUILT_IN = ("install", "i", "ci", "add", "publish", "pack", "audit", "config", "dlx", "link")


def members(layout: Layout, root: str) -> list[str]:
    """The folders of a workspace's packages."""
    declared = layout.table(root, "package.json").get("workspaces")
    globs = strings(declared) + strings(mapping(declared).get("packages"))
    globs += strings(layout.table(root, "pnpm-workspace.yaml").get("packages"))

    def named(folder: str, patterns: list[str]) -> bool:
        wholes = (join(root, pattern) for pattern in patterns)
        return any(fnmatchcase(folder, w) and ("**" in w or w.count("/") == folder.count("/")) for w in wholes)

    folders = [posixpath.dirname(path) for path in layout.texts if path.endswith("/package.json")]
    left_out = [glob[1:] for glob in globs if glob.startswith("!")]
    return [folder for folder in folders if folder != root and named(folder, globs) and not named(folder, left_out)]


def scripts(layout: Layout, folder: str) -> dict[str, str]:
    return {
        name: text for name, text in layout.table(folder, "package.json", "scripts").items() if isinstance(text, str)
    }


def package_scripts(layout: Layout, command: ShellCommand) -> list[ShellCommand] | None:
    """The commands that a call of a script stands for, or None if `command` is no such call."""
    program = command.argv[0]
    if command.via[-1:] == (BUILD,):
        return None
    if program in SEQUENCERS:
        names = [n for glob in command.argv[1:] for n in scripts(layout, command.folder) if fnmatchcase(n, glob)]
        return [found for name in names for found in _script(layout, command, command.folder, name, ())]
    if program not in (*MANAGERS, *TASK_RUNNERS):
        return None
    filters = (*FILTER_OPTIONS, "-w") if program == "npm" else FILTER_OPTIONS
    words = command.without(options=(*FOLDER_OPTIONS, *filters)).words[1:]
    position = next((n for n, word in enumerate(words) if not word.startswith("-") and word not in FILLERS), None)
    if position is None or words[position] in BUILT_IN:
        return None
    name = "test" if words[position] == "t" else words[position].strip("\"'")
    rest = words[position + 1 :]
    passes_all = program in ("pnpm", "yarn", "bun")
    arguments = rest[rest.index("--") + 1 :] if "--" in rest else rest if passes_all else ()
    folder = join(command.folder, "".join(command.values(*FOLDER_OPTIONS)[:1]))
    if (wanted := command.values(*filters)) or program in TASK_RUNNERS or EVERY_PACKAGE & set(words):
        if name == BUILD:  # Only the tool knows in which order the packages are built.
            return [replace(command, env=(), via=(BUILD,))]
        arguments = tuple(word for word in arguments if word not in EVERY_PACKAGE)
        packages = _chosen(layout, folder, wanted)
        return [found for package in packages for found in _script(layout, command, package, name, arguments)]
    if program == "pnpm" and len(name) > 2 and name[0] == name[-1] == "/":
        names = _matching(name[1:-1], scripts(layout, folder))
        return [found for each in names for found in _script(layout, command, folder, each, arguments)]
    if name in scripts(layout, folder):
        return _script(layout, command, folder, name, arguments)
    # `yarn jest` runs the installed program.
    return [replace(command, words=words[position:], folder=folder, env=(), via=())] if passes_all else []


def _matching(expression: str, names: Iterable[str]) -> list[str]:
    """pnpm takes a regular expression. Only its usual parts are read, so that no expression can run for long."""
    glob = expression.replace(".*", "*").replace(".+", "?*")
    glob = glob.removeprefix("^") if glob.startswith("^") else f"*{glob}"
    glob = glob.removesuffix("$") if glob.endswith("$") else f"{glob}*"
    return [name for name in names if fnmatchcase(name, glob)]


def _chosen(layout: Layout, root: str, filters: list[str]) -> list[str]:
    everyone = members(layout, root)

    def matches(folder: str, pattern: str) -> bool:
        name = str(layout.table(folder, "package.json").get("name"))
        return fnmatchcase(name, pattern) or fnmatchcase(folder, join(root, pattern))

    return [folder for folder in everyone if any(matches(folder, pattern) for pattern in filters)] or everyone


def _script(
    layout: Layout, caller: ShellCommand, folder: str, name: str, arguments: tuple[str, ...]
) -> list[ShellCommand]:
    known = scripts(layout, folder)
    if name not in known:
        return []
    call = _call(layout, caller, folder, name, arguments)
    outermost = caller.package_script if caller.package_script and caller.package_script.folder == folder else call
    if name == BUILD:
        return [replace(call, env=(), via=(BUILD,), package_script=outermost if outermost is not call else None)]
    texts = {f"pre{name}": known.get(f"pre{name}", ""), name: " ".join([known[name], *arguments])}
    return [
        replace(found, via=(script,), package_script=outermost)
        for script, text in texts.items()
        for found in split(text, folder, caller.source)
    ]


def _call(layout: Layout, caller: ShellCommand, folder: str, name: str, arguments: tuple[str, ...]) -> ShellCommand:
    """The command that runs one script of one package, with the package manager that set-up provides."""
    manager = package_manager(layout, folder)
    script = ["test"] if name == "test" else ["run", quote(name)]
    separator = ["--"] if arguments and manager == "npm" else []
    return ShellCommand((manager, *script, *separator, *arguments), folder, caller.source, caller.env)
