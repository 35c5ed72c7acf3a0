"""`recipe.json`: what the set-up agent found, and how it is shown to a maintainer."""

from pydantic import BaseModel

from stages.framework.artifacts.markdown_sections import blocks
from stages.toolkit.base.untrusted import code, fenced, inline
from stages.toolkit.config.recipe import SetupRecipe
from stages.toolkit.config.schema import CONFIG_PATH

RECIPE = "recipe.json"
FILES_NAMED = 5


class SearchResult(BaseModel, frozen=True):
    """An accepted recipe, or why there is none. Both are empty where the agent was not needed."""

    recipe: SetupRecipe | None = None
    left_out: list[str] = []  # test files that do not run with the recipe
    failure: str = ""

    def render(self) -> str:
        if self.failure:
            reason = inline(self.failure.partition("\n")[0])
            return f"**No tests run here,** and the set-up agent found no way to run them. {reason}"
        if not self.recipe:
            return ""
        opening = (
            "**Set-up:** the tests did not run as I found them. They do with these settings, which an agent proposed "
            f"and I tried. Add them to `{CONFIG_PATH}`, so that `arcus verify` uses them too."
        )
        return blocks(opening, fenced(self.recipe.toml(), "toml"), self._left_out())

    def _left_out(self) -> str:
        if not self.left_out:
            return ""
        names = [code(path) for path in self.left_out[:FILES_NAMED]]
        if len(self.left_out) > FILES_NAMED:
            names.append(f"{len(self.left_out) - FILES_NAMED} more")
        return f"Test files that do not run with them: {', '.join(names)}."
