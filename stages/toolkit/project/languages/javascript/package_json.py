"""Reads package.json, and tells its three parts apart: dependencies, scripts and tools' settings."""

import json
import posixpath
import re
from pathlib import PurePosixPath

from stages.toolkit.project.layout import Layout, mapping

INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
RUNNER_KEYS = ("jest", "mocha", "ava", "vitest", "tap")
OTHER_TOOL_KEYS = ("c8", "nyc", "eslintConfig", "prettier", "xo")


def package_manager(layout: Layout, folder: str) -> str:
    """npm, pnpm or yarn, as the package or the workspace around it declares or its lock file shows."""
    for place in (folder, *(str(parent).removeprefix(".") for parent in PurePosixPath(folder).parents)):
        declared = str(layout.table(place, "package.json").get("packageManager", "")).partition("@")[0]
        if declared == "pnpm" or layout.has(place, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
            return "pnpm"
        if declared == "yarn" or layout.has(place, "yarn.lock"):
            return "yarn"
        if layout.has(place, "package-lock.json"):
            break
    return "npm"


def with_scripts(manifest: str, other_manifest: str) -> str | None:
    """The manifest with the other's scripts, but for those that run as it is installed. None if it has them already."""
    package = json.loads(manifest)
    own, other = mapping(package, "scripts"), mapping(json.loads(other_manifest), "scripts")
    scripts = {name: run for name, run in other.items() if name not in INSTALL_SCRIPTS}
    # A new script stays, since an install script may call it. A new hook would run unasked.
    hooks = {f"{prefix}{name}" for prefix in ("pre", "post") for name in scripts}
    scripts |= {name: run for name, run in own.items() if name not in scripts and name not in hooks}
    if scripts == own or not isinstance(package, dict):
        return None
    indent = match[0] if (match := re.search(r"(?m)^[ \t]+", manifest)) else "  "
    return json.dumps({**package, "scripts": scripts}, indent=indent) + "\n"


def installed_part(layout: Layout, path: str) -> object:
    folder, name = posixpath.split(path)
    if name != "package.json" or not (table := layout.table(folder, name)):
        return None
    scripts = {script: mapping(table, "scripts").get(script) for script in INSTALL_SCRIPTS}
    return {**table, "scripts": scripts, **dict.fromkeys([*RUNNER_KEYS, *OTHER_TOOL_KEYS])}


def with_runner_settings(manifest: str, other_manifest: str) -> str | None:
    package, other = json.loads(manifest), json.loads(other_manifest)
    if not isinstance(package, dict) or not isinstance(other, dict):
        return None
    mixed = {key: value for key, value in package.items() if key not in RUNNER_KEYS}
    mixed |= {key: other[key] for key in RUNNER_KEYS if key in other}
    if isinstance(scripts := other.get("scripts"), dict):
        mixed["scripts"] = {name: run for name, run in mapping(package, "scripts").items() if "test" not in name}
        mixed["scripts"] |= {name: run for name, run in scripts.items() if "test" in name}
    return None if mixed == package else json.dumps(mixed, indent=2)
