"""The ecosystems that Arcus can set up unaided, and a repository's packages in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from stages.toolkit.project.languages.ecosystem import Ecosystem
from stages.toolkit.project.languages.go import ecosystem as go
from stages.toolkit.project.languages.javascript import ecosystem as node
from stages.toolkit.project.languages.python import ecosystem as python
from stages.toolkit.project.languages.rust import ecosystem as rust
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import is_within

ECOSYSTEMS = (python.ECOSYSTEM, node.ECOSYSTEM, go.ECOSYSTEM, rust.ECOSYSTEM)


@dataclass(frozen=True)
class Package:
    """A folder that is set up as one: a single package, or the root of a workspace."""

    ecosystem: Ecosystem
    folder: str


def find_packages(layout: Layout) -> list[Package]:
    packages = [Package(ecosystem, folder) for ecosystem in ECOSYSTEMS for folder in ecosystem.folders(layout)]
    if not packages and any(path.endswith(".py") for path in layout.oids):
        return [Package(python.ECOSYSTEM, "")]
    return packages


def owner(packages: Sequence[Package], ecosystem: str, path: str) -> Package | None:
    around = [
        package for package in packages if package.ecosystem.name == ecosystem and is_within(path, package.folder)
    ]
    return max(around, key=lambda package: len(package.folder), default=None)
