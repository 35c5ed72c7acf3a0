"""The languages that Arcus knows, and a repository's packages in them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from stages.toolkit.project.languages.c.language import C
from stages.toolkit.project.languages.ecosystem import Ecosystem
from stages.toolkit.project.languages.go.language import GO
from stages.toolkit.project.languages.java.language import JAVA
from stages.toolkit.project.languages.javascript.language import JAVASCRIPT
from stages.toolkit.project.languages.language import Language, WeakeningSigns
from stages.toolkit.project.languages.python.language import PYTHON
from stages.toolkit.project.languages.rust.language import RUST
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import is_within

LANGUAGES = (PYTHON, JAVASCRIPT, GO, RUST, JAVA, C)
ECOSYSTEMS = [language.ecosystem for language in LANGUAGES]
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.files.sources}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix)


def any_sign(field: Callable[[WeakeningSigns], tuple[str, ...]]) -> str:
    """A regular expression that matches any entry of this field, in any language."""
    entries = [entry for language in LANGUAGES for entry in field(language.weakening)]
    return f"(?:{'|'.join(entries)})"


@dataclass(frozen=True)
class Package:
    """A folder that is set up as one: a single package, or the root of a workspace."""

    ecosystem: Ecosystem
    folder: str


def find_packages(layout: Layout) -> list[Package]:
    packages = [Package(ecosystem, folder) for ecosystem in ECOSYSTEMS for folder in ecosystem.folders(layout)]
    if not packages and _main_language(layout) is PYTHON:  # It alone needs no manifest.
        return [Package(PYTHON.ecosystem, "")]
    return packages


def _main_language(layout: Layout) -> Language | None:
    """The one with most files, less the scripts that a web page of any project may have."""
    counts = Counter(language for path in layout.oids if (language := language_of(path)) not in (None, JAVASCRIPT))
    return max(counts, key=lambda language: (counts[language], language is PYTHON), default=None)


def owner(packages: Sequence[Package], ecosystem: str, path: str) -> Package | None:
    """The innermost package of this ecosystem that holds the path."""
    around = [
        package for package in packages if package.ecosystem.name == ecosystem and is_within(path, package.folder)
    ]
    return max(around, key=lambda package: len(package.folder), default=None)
