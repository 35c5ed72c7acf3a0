"""The commands behind a package.json script, in one package or across a workspace."""

import posixpath
from dataclasses import replace
from fnmatch import fnmatchcase

from stages.toolkit.project.layout import Layout, mapping, strings
from stages.toolkit.project.shell import ShellCommand, join, split

MANAGERS = ("npm", "pnpm", "yarn", "bun")
TASK_RUNNERS = ("turbo", "lerna", "nx")
SEQUENCERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
EVERY_PACKAGE = {"-r", "--recursive", "--workspaces", "-ws", "workspaces"}
FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
FILTER_OPTIONS = ("--workspace", "--filter", "-F", "--scope", "workspace")
FILLERS = ("run", "run-script", "run-many", "workspaces", "foreach")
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
    program = command.argv[0]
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
        arguments = tuple(word for word in arguments if word not in EVERY_PACKAGE)
        packages = _chosen(layout, folder, wanted)
        return [found for package in packages for found in _script(layout, command, package, name, arguments)]
    if name in scripts(layout, folder):
        return _script(layout, command, folder, name, arguments)
    # `yarn jest` runs the installed program.
    return [replace(command, words=words[position:], folder=folder, env=(), via=())] if passes_all else []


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
    before = split(known.get(f"pre{name}", ""), folder, caller.source)
    own = split(" ".join([known[name], *arguments]), folder, caller.source)
    return [*(replace(found, via=(f"pre{name}",)) for found in before), *(replace(found, via=(name,)) for found in own)]
