"""All that Arcus knows of Rust."""

import tree_sitter_rust

from stages.toolkit.project.languages.language import (
    DocExamples,
    FileNames,
    InlineTests,
    Language,
    Syntax,
    WeakeningSigns,
)
from stages.toolkit.project.languages.rust import cargo_test, doctests, ecosystem, outline
from stages.toolkit.project.languages.rust.node_types import NODE_TYPES
from stages.toolkit.project.languages.tools import Tool

RUST = Language(
    name="Rust",
    is_compiled=True,
    files=FileNames(
        sources=(".rs",),
        tests=("tests.rs", "*_test.rs", "*_tests.rs"),
        runner_config=("Cargo.toml", "**/.cargo/config", "**/.cargo/config.toml"),
        manifests=("Cargo.toml",),
        lock_files=("Cargo.lock",),
        toolchain_pins=("rust-toolchain", "rust-toolchain.toml"),
        read_for_commands=("Cargo.toml",),
        settings_mergers={},
        script_mergers={},
    ),
    ecosystem=ecosystem.ECOSYSTEM,
    runners=(cargo_test.RUNNER,),
    listen=None,
    tools=(
        Tool("cargo build", "build", "rust"),
        Tool("cargo check", "build", "rust"),
        Tool("cargo clippy", "lint", "rust"),
        Tool("cargo fmt", "format", "rust", "--check", ""),
    ),
    syntax=Syntax(
        grammars={".rs": tree_sitter_rust.language},
        node_types=NODE_TYPES,
        outline=outline.outline,
        inline_tests=InlineTests(nodes=outline.embedded_nodes, outline=outline.embedded_outline),
        doc_examples=DocExamples(find=doctests.in_comments, run_by_default=True),
        separator="::",
        function_nodes=("function_item",),
        branch_tokens=("if", "for", "while", "&&", "||"),
        branch_nodes=("match_arm",),
    ),
    weakening=WeakeningSigns(
        suppression_comments=(),
        suppression_attributes=(r"allow(?=\()", r"expect(?=\()", r"coverage(?=\(off)"),
        check_commands=("cargo (?:test|clippy|nextest)",),
        command_files=(),
        settings_file_tools=("clippy", "tarpaulin"),
        shared_settings_files=(r"Cargo\.toml",),
        settings_section_tools=("lints",),
        runner_callbacks=(),
        harmless_callbacks=(),
        runner_internals=(),
        startup_files=(),
        test_detection=(r"\bcfg!\(test\)", r"cfg\(not\(test\)\)"),
    ),
)
