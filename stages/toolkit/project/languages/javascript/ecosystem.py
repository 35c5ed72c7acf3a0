"""JavaScript and TypeScript, with npm, pnpm or Yarn. npm supplies the other two, and a pinned Node."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from shlex import quote

from stages.toolkit.project.discovery.package_scripts import members, scripts
from stages.toolkit.project.discovery.wrappers import expand
from stages.toolkit.project.languages.ecosystem import Ecosystem, Environment, Need, SetupSteps
from stages.toolkit.project.languages.javascript.package_json import INSTALL_SCRIPTS, installed_part, package_manager
from stages.toolkit.project.languages.javascript.runners import RUNNERS
from stages.toolkit.project.layout import Layout, mapping
from stages.toolkit.project.shell import ShellCommand, is_within, join, split
from stages.toolkit.sandbox.worktree import Worktree

CHECK_SCRIPTS = ("typecheck", "type-check", "check-types", "test:types", "types", "lint", "format", "build")
RUNNER_PACKAGES = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava"}
TEST_SCRIPTS = ("test", "test:unit", "unit")
TEST_FILE = re.compile(r"(^|/)(test/[^/]+|[^/]+\.test)\.[cm]?js$")
PNPM_FOR_LOCKFILE = {"5": "7", "6": "8"}
NODE_MAJOR = "\"$(node -p 'parseInt(process.versions.node)')\""
BUILD_OUTPUT = ("dist", "lib", "build", "out")
INSTALL_TOOL = 'npm install --prefix "$ARCUS_TOOLS/node"'


def folders(layout: Layout) -> list[str]:
    found = layout.folders_with("package.json")
    workspaces = [folder for folder in found if members(layout, folder)]
    alone = [folder for folder in found if not any(folder != root and is_within(folder, root) for root in workspaces)]
    # A nested package.json with no scripts only sets the module type or an entry point.
    return [folder for folder in alone if not folder or folder in workspaces or scripts(layout, folder)]


def usual_commands(layout: Layout, folder: str) -> list[ShellCommand]:
    packages = members(layout, folder)
    tests = _tests(layout, folder, guess=not packages)
    if not tests:
        tests = [test for package in packages for test in _tests(layout, package, guess=True)]
    checks = [f"npm run {name}" for name in CHECK_SCRIPTS if name in scripts(layout, folder)]
    # Installing runs `prepare`, so the tests may count on what it builds. Each tree must build its own.
    prepare = expand(layout, split("npm run prepare", folder, join(folder, "package.json")))
    built = [command for command in prepare if "build" in command.via or command.starts_with("tsc")]
    return [*built, *tests, *split("\n".join(checks), folder, join(folder, "package.json"))]


def _tests(layout: Layout, folder: str, guess: bool) -> list[ShellCommand]:
    """The first test script that starts a runner, else the runner that is installed."""
    source = join(folder, "package.json")
    offers = [expand(layout, split(f"npm run {name}", folder, source)) for name in TEST_SCRIPTS]
    certain = [runner for runner in RUNNERS if not runner.is_guess]
    for runners in (certain, RUNNERS) if guess else (certain,):
        for steps in offers:
            if any(runner.recognises(step) for runner in runners for step in steps):
                return steps
    manifest = layout.table(folder, "package.json")
    installed = {*mapping(manifest, "devDependencies"), *mapping(manifest, "dependencies")}
    known = [script for package, script in RUNNER_PACKAGES.items() if package in installed]
    has_no_test_script = "no test specified" in scripts(layout, folder).get("test", "no test specified")
    if guess and has_no_test_script and any(map(TEST_FILE.search, layout.under(folder))):
        known.append("node --test")
    return split("".join(known[:1]), folder, source)


def setup_steps(need: Need) -> SetupSteps:
    node = _node_of_the_right_version(need.layout, need.folder, need.versions.get("node", ()))
    by_manager = {"npm": _with_npm, "pnpm": _with_pnpm, "yarn": _with_yarn}
    install = by_manager[package_manager(need.layout, need.folder)](need)
    return replace(install, toolchain=[*node, *install.toolchain])


def _declared_version(need: Need, manager: str) -> str:
    """The version that `packageManager` gives this package manager, or the empty string."""
    declared = str(need.layout.table(need.folder, "package.json").get("packageManager", ""))
    name, _, version = declared.partition("+")[0].partition("@")
    return version if name == manager else ""


def _with_npm(need: Need) -> SetupSteps:
    manifest = need.layout.table(need.folder, "package.json")
    has_dependencies = any(key.lower().endswith("dependencies") or key == "workspaces" for key in manifest)
    has_install_scripts = any(name in INSTALL_SCRIPTS for name in scripts(need.layout, need.folder))
    if manifest and not has_dependencies and not has_install_scripts:
        return SetupSteps(dependencies=["node --version"])
    is_locked = need.layout.has(need.folder, "package-lock.json", "npm-shrinkwrap.json") and not need.unlocked
    first = "npm ci" if is_locked else "npm install"
    return SetupSteps(dependencies=[f"{first} || {_or_without_scripts('npm install --legacy-peer-deps')}"])


def _with_pnpm(need: Need) -> SetupSteps:
    lock = re.search(r"lockfileVersion: \W?(\d+)", need.layout.text(need.folder, "pnpm-lock.yaml"))
    for_the_lock = PNPM_FOR_LOCKFILE.get(lock[1] if lock else "", "10")
    version = _declared_version(need, "pnpm") or next(iter(need.versions.get("pnpm", ())), for_the_lock)
    frozen = "--frozen-lockfile" if lock and not need.unlocked else "--no-frozen-lockfile"
    install = f'pnpm install {frozen} --store-dir "$ARCUS_DOWNLOADS/pnpm" --package-import-method copy'
    return SetupSteps([f"{INSTALL_TOOL} pnpm@{quote(version)}"], [_or_without_scripts(install)])


def _with_yarn(need: Need) -> SetupSteps:
    usual_version = "4" if need.layout.has(need.folder, ".yarnrc.yml") else "1"
    version = _declared_version(need, "yarn") or usual_version
    if version.partition(".")[0] == "1":
        return SetupSteps(
            [f"{INSTALL_TOOL} yarn@{quote(version)}"], [_or_without_scripts("yarn install --ignore-engines")]
        )
    return SetupSteps([f"{INSTALL_TOOL} @yarnpkg/cli-dist@{quote(version)}"], ["yarn install"])


def _or_without_scripts(install: str) -> str:
    """Install scripts often fail only because they go round the proxy or write git hooks. Tests show what is missed."""
    return f"{install} || {install} --ignore-scripts"


def copied_sources(layout: Layout, folder: str) -> list[str]:
    """pnpm and Yarn copy a `file:` dependency where npm links it."""
    if not layout.has(folder, "pnpm-lock.yaml", "yarn.lock"):
        return []
    places = [
        join(package, version.removeprefix("file:"))
        for package in (folder, *members(layout, folder))
        for kind in ("dependencies", "devDependencies")
        for version in map(str, layout.table(package, "package.json", kind).values())
        if version.startswith("file:")
    ]
    return [path for place in places for path in layout.oids if is_within(path, place)]


def _node_of_the_right_version(layout: Layout, folder: str, of_ci: Sequence[str]) -> list[str]:
    """Fetch the major version that the repository pins or needs, unless it is the machine's. If that fails, make do."""
    manifest = layout.table(folder, "package.json")
    files = "".join(layout.text(place, name) for place in (folder, "") for name in (".nvmrc", ".node-version"))
    if pinned := re.match(r"\s*v?(\d+)", files or str(mapping(manifest, "volta").get("node"))):
        major, comparison = pinned[1], "-eq"
    elif of_ci:
        return [f"node --version | grep -qE '^v({'|'.join(of_ci)})\\.' || {INSTALL_TOOL} node@{of_ci[0]} || true"]
    elif allowed := re.findall(r"(?<![\d.])\d+", str(mapping(manifest, "engines").get("node"))):
        major, comparison = min(allowed, key=int), "-ge"
    else:
        return []
    return [f"[ {NODE_MAJOR} {comparison} {major} ] || {INSTALL_TOOL} node@{major} || true"]


def environment(worktree: Worktree, layout: Layout, packages: list[str]) -> Environment:
    variables = {
        "npm_config_update_notifier": "false",
        "pnpm_config_verify_deps_before_run": "false",
        "YARN_NODE_LINKER": "node-modules",
        "YARN_ENABLE_TELEMETRY": "0",
    }
    during_setup = {
        "npm_config_cache": str(worktree.downloads / "npm"),
        "YARN_CACHE_FOLDER": str(worktree.downloads / "yarn"),
        "YARN_ENABLE_GLOBAL_CACHE": "false",
        "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
        "npm_config_audit": "false",
        "npm_config_fund": "false",
        "npm_config_loglevel": "error",
        "HUSKY": "0",
    }
    programs = [worktree.path / folder / "node_modules/.bin" for folder in packages]
    return Environment(variables, [worktree.slot.tools / "node/node_modules/.bin", *programs], during_setup)


def is_build_output(layout: Layout, path: str) -> bool:
    folder, name = posixpath.split(path)
    return name.endswith(".tsbuildinfo") or (name in BUILD_OUTPUT and layout.has(folder, "package.json"))


ECOSYSTEM = Ecosystem(
    name="node",
    folders=folders,
    usual_commands=usual_commands,
    setup_steps=setup_steps,
    environment=environment,
    registry_probe="npm view npm version",
    wrong_version=r"ERR_PNPM_UNSUPPORTED_ENGINE|requires at least Node",
    baked_in=copied_sources,
    installed_part=installed_part,
    is_build_output=is_build_output,
)
