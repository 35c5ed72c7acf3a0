"""CMake. Set-up only fetches what FetchContent and CPM name, since each tree is configured and built for its tests."""

import posixpath
import re
from shlex import quote

from stages.toolkit.project.languages.c.cmake_lists import declares_tests, options_for_tests
from stages.toolkit.project.languages.ecosystem import Ecosystem, Environment, Need, SetupSteps, outermost
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, is_within, join
from stages.toolkit.sandbox.worktree import Worktree

LISTS = "CMakeLists.txt"
FETCHES = re.compile(r"(?i)\b(FetchContent_Declare|CPMAddPackage|CPMFindPackage)\s*\(")
FETCHED = '"$ARCUS_TOOLS/cmake"'
# Writes the cache entries that make a later, offline `cmake -C` use the sources that were just fetched.
RECORD_FETCHED = f"""
for source in {FETCHED}/*-src; do
  name=$(basename "$source" -src | tr a-z A-Z)
  [ ! -d "$source" ] || echo "set(FETCHCONTENT_SOURCE_DIR_$name \\"\\${{CMAKE_CURRENT_LIST_DIR}}/${{source##*/}}\\" CACHE PATH \\"\\")"
done >{FETCHED}/fetched.cmake
rm -rf {FETCHED}/*-build {FETCHED}/*-subbuild"""  # noqa: E501


def cmake_files(layout: Layout, folder: str) -> list[str]:
    return [path for path in layout.texts if path.endswith((LISTS, ".cmake")) and is_within(path, folder)]


def folders(layout: Layout) -> list[str]:
    """Beside or below another language's manifest, CMake usually builds an extension. It counts if CI tests it."""
    workflows = [text for path, text in layout.texts.items() if path.startswith(".github/workflows/")]
    ci_runs_ctest = any("ctest" in text for text in workflows)
    other_packages = {posixpath.dirname(path) for path in layout.manifests if not path.endswith(".txt")}

    def counts(folder: str) -> bool:
        if not any(is_within(folder, other) for other in other_packages):
            return True
        return ci_runs_ctest and _has_tests(layout, folder)

    return list(filter(counts, outermost(layout.folders_with(LISTS))))


def _has_tests(layout: Layout, folder: str) -> bool:
    return any(declares_tests(layout.texts[path]) for path in cmake_files(layout, folder))


def usual_commands(layout: Layout, folder: str) -> list[ShellCommand]:
    """One command that configures, builds and tests, so that an agent can run it as it stands."""
    if not _has_tests(layout, folder):
        return []
    build = f'"$ARCUS_CMAKE_BUILD"/{quote(folder)}' if folder else '"$ARCUS_CMAKE_BUILD"'
    fetched = ["-C", '"$ARCUS_CMAKE_FETCHED"'] if files_that_fetch(layout, folder) else []
    words = (
        *("cmake", "-S", ".", "-B", build, *fetched, *_options(layout, folder)),
        *("&&", "cmake", "--build", build),
        *("&&", "ctest", "--test-dir", build, "--output-on-failure"),
    )
    return [ShellCommand(words, folder, join(folder, LISTS))]


def _options(layout: Layout, folder: str) -> list[str]:
    included = [path for path in cmake_files(layout, join(folder, "cmake")) if "option" in path.lower()]
    text = "\n".join([layout.text(folder, LISTS), *(layout.texts[path] for path in included)])
    return [f"-D{name}=ON" for name in options_for_tests(text)]


def files_that_fetch(layout: Layout, folder: str) -> list[str]:
    return [path for path in cmake_files(layout, folder) if FETCHES.search(layout.texts[path])]


def setup_steps(need: Need) -> SetupSteps:
    if not files_that_fetch(need.layout, need.folder):
        return SetupSteps(toolchain=["cmake --version"])
    options = " ".join(_options(need.layout, need.folder))
    configure = f'cmake -S . -B "$(mktemp -d)" -DFETCHCONTENT_BASE_DIR={FETCHED} {options}'
    return SetupSteps(
        toolchain=[f"cmake --version\nmkdir -p {FETCHED}"], dependencies=[configure], tools=[RECORD_FETCHED]
    )


def environment(worktree: Worktree, layout: Layout, packages: list[str]) -> Environment:
    return Environment(
        {
            "ARCUS_CMAKE_BUILD": str(worktree.build / "cmake"),
            "ARCUS_CMAKE_FETCHED": str(worktree.slot.tools / "cmake/fetched.cmake"),
            "CPM_SOURCE_CACHE": str(worktree.downloads / "cpm"),
        }
    )


ECOSYSTEM = Ecosystem(
    name="cmake",
    folders=folders,
    usual_commands=usual_commands,
    setup_steps=setup_steps,
    environment=environment,
    registry_probe="true",  # CMake has no registry.
    wrong_version=r"CMake [\d.]+ or higher is required",
    baked_in=files_that_fetch,
    installed_part=None,
    is_build_output=None,
)
