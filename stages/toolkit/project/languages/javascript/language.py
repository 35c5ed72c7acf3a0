"""All that Arcus knows of JavaScript and TypeScript."""

import tree_sitter_javascript
import tree_sitter_typescript

from stages.toolkit.project.languages.javascript import ecosystem, listener, outline, package_json, runners, tools
from stages.toolkit.project.languages.javascript.node_types import NODE_TYPES
from stages.toolkit.project.languages.language import FileNames, Language, Syntax, WeakeningSigns

GRAMMARS = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), tree_sitter_javascript.language),
    **dict.fromkeys((".ts", ".mts", ".cts"), tree_sitter_typescript.language_typescript),
    ".tsx": tree_sitter_typescript.language_tsx,
}
TEST_STEMS = ("*.test", "*.spec", "*.test-d", "*-test", "*_test", "/test", "/test-*")

JAVASCRIPT = Language(
    name="JavaScript",
    is_compiled=False,
    files=FileNames(
        sources=tuple(GRAMMARS),
        tests=(
            *("test-d/", "__tests__/", "__snapshots__/", "__mocks__/", "__fixtures__/"),
            *(stem + suffix for stem in TEST_STEMS for suffix in GRAMMARS),
        ),
        runner_config=(
            *("package.json", "jest.config.*", "jest.setup.*", "setupTests.*", ".mocharc*", "node.config.json"),
            *("vitest.config.*", "vitest.workspace.*", "vitest.setup.*", "vite.config.*"),
            *("ava.config.*", ".taprc", ".borp.y*ml", "jasmine.json"),
        ),
        manifests=("package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml"),
        lock_files=("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml"),
        toolchain_pins=(".nvmrc", ".node-version"),
        read_for_commands=("package.json", "pnpm-workspace.yaml", "pnpm-lock.yaml"),
        settings_mergers={"package.json": package_json.with_runner_settings},
        script_mergers={"package.json": package_json.with_scripts},
    ),
    ecosystem=ecosystem.ECOSYSTEM,
    runners=runners.RUNNERS,
    listen=listener.listen,
    tools=tools.TOOLS,
    syntax=Syntax(
        grammars=GRAMMARS,
        node_types=NODE_TYPES,
        outline=outline.outline,
        inline_tests=None,
        doc_examples=None,
        separator=" > ",
        function_nodes=(
            *("function_declaration", "generator_function_declaration", "method_definition"),
            *("function_expression", "arrow_function"),
        ),
        branch_tokens=("if", "for", "while", "case", "catch", "&&", "||", "??"),
        branch_nodes=("ternary_expression",),
    ),
    weakening=WeakeningSigns(
        suppression_comments=(
            r"(?:es|ox|ts|style)lint[-:]disable(?:-next-line|-line)?",
            r"@ts-(?:ignore|nocheck|expect-error)",
            r"eslint(?=\s+[\w@/-]+\s*:\s*\W?(?:off|0))",
            r"(?:istanbul|c8|v8|node:coverage)\s+(?:ignore|disable)",
            r"(?:biome|deno-lint)-ignore(?:-all|-file)?",
            r"\$FlowFixMe",
        ),
        suppression_attributes=(),
        check_commands=(
            r"jest|vitest|mocha|ava|node(?=.* --test\b)|c8|nyc",
            "eslint|tsc|tsgo|biome|oxlint",
            "(?:npm|pnpm|yarn)(?: run)? (?:test|check|lint)",
        ),
        command_files=(r"package\.json",),
        settings_file_tools=(
            *("jest", "vitest", "vite", "mocha", "ava", "nyc", "c8"),
            *("eslint", "oxlint", "biome", "stylelint", "ts", "js"),
        ),
        shared_settings_files=(r"package\.json",),
        settings_section_tools=("jest", "eslint", "nyc", "c8", "mocha", "ava", "xo"),
        runner_callbacks=(),
        harmless_callbacks=(),
        runner_internals=(r"^process\.(on|once)$",),
        startup_files=(r"(^|/)__mocks__/.+$",),
        test_detection=(
            r"JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST",
            r"\bassert\.\w+\s*=[^=]",
            r"""["']--test["']""",
        ),
    ),
)
