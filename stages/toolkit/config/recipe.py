"""A recipe: the commands and variables that the set-up agent proposes for a repository whose tests do not run."""

from typing import Any

import tomli_w
from pydantic import BaseModel, Field

from stages.toolkit.config.schema import NonEmptyText, RepoConfig, Variable, VariableName


class RecipeCommands(BaseModel, extra="forbid", frozen=True):
    """The part of `[commands]` that a recipe may set. The checks are not in it, so a recipe cannot replace one."""

    setup: NonEmptyText | None = Field(
        default=None, description="Installs the dependencies. Omit it to keep Arcus's own."
    )
    test: NonEmptyText | None = Field(default=None, description="Runs the whole suite. Omit it to keep the one found.")
    services: list[NonEmptyText] = Field(default=[], description="Each starts a server that the tests need.")


class SetupRecipe(BaseModel, extra="forbid", frozen=True):
    """Settings in the form of `.github/arcus.toml`."""

    commands: RecipeCommands = RecipeCommands()
    env: dict[VariableName, Variable] = Field(default={}, description="Variables for every command.")

    def toml(self) -> str:
        """The text to paste into the configuration."""
        return tomli_w.dumps(self.model_dump(exclude_defaults=True), multiline_strings=True)

    def overrides(self, config: RepoConfig) -> list[str]:
        """The settings that both this recipe and the configuration give."""
        configured = config.commands.model_fields_set
        commands = [f"[commands] {name}" for name in self._commands() if name in configured]
        return commands + [f"[env] {name}" for name in self.env if name in config.env]

    def added_to(self, config: RepoConfig) -> RepoConfig:
        """The configuration with this recipe's settings. Where both give one, the configuration wins."""
        added = {
            name: value for name, value in self._commands().items() if name not in config.commands.model_fields_set
        }
        commands = config.commands.model_copy(update=added)
        return config.model_copy(update={"commands": commands, "env": self.env | config.env})

    def _commands(self) -> dict[str, Any]:
        return self.commands.model_dump(exclude_defaults=True)
