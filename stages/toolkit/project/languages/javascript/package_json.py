"""Tells apart what package.json says about dependencies from its tools' settings."""

import json
import posixpath

from stages.toolkit.project.layout import Layout, mapping

INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
RUNNER_KEYS = ("jest", "mocha", "ava", "vitest", "tap")
OTHER_TOOL_KEYS = ("c8", "nyc", "eslintConfig", "prettier", "xo")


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
