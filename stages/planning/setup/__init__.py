"""The set-up agent: when a repository's tests do not run as found, it proposes a recipe, and a floor tries it."""
