"""What the set-up agent found, kept on disk so that later runs do not pay for it again."""

from pathlib import Path

from pydantic import ValidationError

from stages.framework.artifacts.recipe import SearchResult
from stages.toolkit.base import files
from stages.toolkit.project.cache import cache_key
from stages.toolkit.project.project import Project


class KeptResults:
    """One result for each state of a repository's manifests and configuration. Deleting them is safe."""

    def __init__(self, project: Project) -> None:
        self._folder = project.workspace.folder / "recipes"
        manifests = {path: project.layout.oids[path] for path in project.layout.manifests}
        self._file = self._folder / f"{cache_key(manifests, project.config.commands, project.config.env)}.json"
        self.lock = self._folder / "lock"

    def current(self) -> SearchResult | None:
        """The result for the manifests as they are now."""
        return _read(self._file)

    def latest(self) -> SearchResult | None:
        """The newest result with a recipe, whatever the manifests were."""
        newest_first = sorted(self._folder.glob("*.json"), key=lambda file: -file.stat().st_mtime)
        return next((result for result in map(_read, newest_first) if result and result.recipe), None)

    def keep(self, result: SearchResult) -> None:
        files.write_atomically(self._file, result.model_dump_json())


def _read(file: Path) -> SearchResult | None:
    try:
        return SearchResult.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
