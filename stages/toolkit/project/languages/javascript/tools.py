"""The type checkers, linters and formatters of JavaScript."""

from stages.toolkit.project.languages.tools import Tool

TOOLS = (
    Tool("tsc", "types", "node"),
    Tool("vue-tsc", "types", "node"),
    Tool("tsgo", "types", "node"),
    Tool("tsd", "types", "node"),
    Tool("svelte-check", "types", "node"),
    Tool("knip", "lint", "node"),
    Tool("markdownlint", "lint", "node", fix="--fix", per_file=True),
    Tool("markdownlint-cli2", "lint", "node", fix="--fix", per_file=True),
    Tool("eslint", "lint", "node", fix="--fix", crash_codes=(2,)),
    Tool("oxlint", "lint", "node", fix="--fix"),
    Tool("xo", "lint", "node", fix="--fix"),
    Tool("standard", "lint", "node", fix="--fix"),
    Tool("biome lint", "lint", "node", fix="--write"),
    Tool("biome check", "lint", "node", fix="--write"),
    Tool("biome ci", "lint", "node"),
    Tool("stylelint", "lint", "node", fix="--fix", per_file=True),
    Tool("biome format", "format", "node", fix="--write"),
    Tool("prettier", "format", "node", "--check", "--write", per_file=True),
)
