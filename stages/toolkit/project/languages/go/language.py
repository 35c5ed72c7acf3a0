"""All that Arcus knows of Go."""

import tree_sitter_go

from stages.toolkit.project.languages.go import ecosystem, go_test, outline
from stages.toolkit.project.languages.go.node_types import NODE_TYPES
from stages.toolkit.project.languages.language import FileNames, Language, Syntax, WeakeningSigns
from stages.toolkit.project.languages.tools import Tool

GO = Language(
    name="Go",
    is_compiled=True,
    files=FileNames(
        sources=(".go",),
        tests=("*_test.go",),
        runner_config=(),
        manifests=("go.work",),
        lock_files=("go.mod", "go.sum", "go.work.sum"),
        toolchain_pins=(),  # go.mod holds the version.
        read_for_commands=("go.mod",),
        settings_mergers={},
        script_mergers={},
    ),
    ecosystem=ecosystem.ECOSYSTEM,
    runners=(go_test.RUNNER,),
    listen=None,
    tools=(
        Tool("go build", "build", "go"),
        Tool("go vet", "lint", "go"),
        Tool("golangci-lint run", "lint", "go", crash_codes=(3, 7), is_supplied=False),
        Tool("staticcheck", "lint", "go", is_supplied=False),
        Tool("gofmt", "format", "go", "-l", "-w", per_file=True),
    ),
    syntax=Syntax(
        grammars={".go": tree_sitter_go.language},
        node_types=NODE_TYPES,
        outline=outline.outline,
        inline_tests=None,
        doc_examples=None,
        separator="/",
        function_nodes=("function_declaration", "method_declaration", "func_literal"),
        branch_tokens=("if", "for", "case", "&&", "||"),
        branch_nodes=(),
    ),
    weakening=WeakeningSigns(
        suppression_comments=("nolint(?:nextline|begin)?", "lint:(?:file-)?ignore", "revive:disable"),
        suppression_attributes=(),
        check_commands=("go (?:test|vet)", "golangci-lint"),
        command_files=(),
        settings_file_tools=("golangci", "testcoverage"),
        shared_settings_files=(),
        settings_section_tools=(),
        runner_callbacks=(),
        harmless_callbacks=(),
        runner_internals=(r"^flag\.Set$",),
        startup_files=(),
        test_detection=(r"\btesting\.Testing\(\)", r'Lookup\("test\.'),
    ),
)
