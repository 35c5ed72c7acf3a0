"""Maven and Gradle. The scripts in bin/ stand before both, to give them the proxy in set-up and keep them offline."""

import posixpath
import re
from pathlib import Path

from stages.toolkit.project.languages.ecosystem import Ecosystem, Environment, Need, SetupSteps, outermost
from stages.toolkit.project.languages.java import gradle, maven
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, is_within, join, split
from stages.toolkit.sandbox.worktree import Worktree

SCRIPTS = Path(__file__).resolve().parent / "bin"
GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
BUILD_FILES = ("pom.xml", *GRADLE_FILES)
TESTS_IN_CI = re.compile(r"\b(mvnw?|gradlew?) .{0,200}\b(test|verify|check)\b")


def folders(layout: Layout) -> list[str]:
    """Below another language's manifest, a build is usually a side part, like `android/`. It counts if CI tests it."""
    found = outermost(layout.folders_with(*BUILD_FILES))
    if any(TESTS_IN_CI.search(text) for path, text in layout.texts.items() if path.startswith(".github/workflows/")):
        return found
    others = {posixpath.dirname(path) for path in layout.manifests if not path.endswith(".txt")}
    return [folder for folder in found if not any(folder != other and is_within(folder, other) for other in others)]


def usual_commands(layout: Layout, folder: str) -> list[ShellCommand]:
    if layout.has(folder, "pom.xml"):
        return split("mvn test", folder, join(folder, "pom.xml"))
    source = next(name for name in GRADLE_FILES if layout.has(folder, name))
    return split("gradle test", folder, join(folder, source))


def setup_steps(need: Need) -> SetupSteps:
    """What is fetched depends on the command that will test, which may choose projects or profiles."""
    known = [command for command in need.tests if maven.recognises(command) or gradle.recognises(command)]
    command = (known or usual_commands(need.layout, need.folder))[-1]
    fetch = maven.fetching(command) if maven.recognises(command) else gradle.fetching(command)
    return SetupSteps(dependencies=[fetch.script])


def environment(worktree: Worktree, layout: Layout, packages: list[str]) -> Environment:
    variables = {
        "ARCUS_JAVA_CACHE": str(worktree.downloads / "java"),
        "ARCUS_GRADLE_HOME": str(worktree.build / "gradle"),
    }
    return Environment(variables, programs=[SCRIPTS], readable=[SCRIPTS])


def is_build_output(layout: Layout, path: str) -> bool:
    folder, name = posixpath.split(path)
    return name in ("target", "build", ".gradle") and layout.has(folder, *BUILD_FILES)


ECOSYSTEM = Ecosystem(
    name="java",
    folders=folders,
    usual_commands=usual_commands,
    setup_steps=setup_steps,
    environment=environment,
    registry_probe="true",  # Every build fetches its plugins or its test framework, so the hosts are known.
    wrong_version=r"invalid (target|source) release|release version \d+ not supported",
    baked_in=None,
    installed_part=None,
    is_build_output=is_build_output,
)
