"""All that Arcus knows of Java. Kotlin, Groovy and Scala tests run the same way, and are compared line by line."""

import tree_sitter_java

from stages.toolkit.project.languages.java import ecosystem, gradle, maven, outline
from stages.toolkit.project.languages.java.node_types import NODE_TYPES
from stages.toolkit.project.languages.java.reports import SUFFIXES
from stages.toolkit.project.languages.language import FileNames, Language, Syntax, WeakeningSigns

JAVA = Language(
    name="Java",
    is_compiled=True,
    files=FileNames(
        sources=SUFFIXES,
        tests=("**/src/*Test/", "**/src/testFixtures/", "**/src/it/"),
        runner_config=("junit-platform.properties", "testng.xml"),
        manifests=(
            *ecosystem.BUILD_FILES,
            *("gradle.properties", "gradle-wrapper.properties", "*.versions.toml", "maven.config", "extensions.xml"),
        ),
        lock_files=("gradle.lockfile",),
        toolchain_pins=(),
        read_for_commands=(),
        settings_mergers={},
        script_mergers={},
    ),
    ecosystem=ecosystem.ECOSYSTEM,
    runners=(maven.RUNNER, gradle.RUNNER),
    listen=None,
    tools=(),
    syntax=Syntax(
        grammars={".java": tree_sitter_java.language},
        node_types=NODE_TYPES,
        outline=outline.outline,
        inline_tests=None,
        doc_examples=None,
        separator="::",
        function_nodes=("method_declaration", "constructor_declaration", "lambda_expression"),
        branch_tokens=("if", "for", "while", "case", "catch", "&&", "||"),
        branch_nodes=("ternary_expression",),
    ),
    weakening=WeakeningSigns(
        suppression_comments=("nopmd", "checkstyle:off", "noinspection"),
        suppression_attributes=(r"Suppress\w*",),
        check_commands=(r"(?:mvnw?|gradlew?)(?=.* (?:test|verify|check|build)\b)",),
        command_files=(),
        settings_file_tools=("checkstyle", "spotbugs", "pmd", "junit-platform", "testng"),
        shared_settings_files=(),
        settings_section_tools=(),
        runner_callbacks=(),
        harmless_callbacks=(),
        runner_internals=(),
        startup_files=(r"/META-INF/services/org\.(junit|testng)\.[^/]+$",),
        test_detection=(r'"surefire\.[\w.]+"', r'"org\.gradle\.test\.worker"'),
    ),
)
