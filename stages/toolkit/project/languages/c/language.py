"""All that Arcus knows of C and C++."""

from stages.toolkit.project.languages.c import cmake_lists, ctest, ecosystem
from stages.toolkit.project.languages.language import FileNames, Language, WeakeningSigns

COMPILED = (".c", ".cc", ".cpp", ".cxx")
TEST_STEMS = ("test", "tests", "test_*", "test-*", "*_test", "*-test", "*_tests", "*_unittest", "*Test", "*Tests")

C = Language(
    name="C and C++",
    is_compiled=True,
    files=FileNames(
        sources=(*COMPILED, ".h", ".hh", ".hpp", ".hxx"),
        tests=("unittests/", *(stem + suffix for stem in TEST_STEMS for suffix in COMPILED)),
        runner_config=("CTestCustom.cmake*", "CTestConfig.cmake"),
        manifests=(),  # The CMake files that fetch something count, through `baked_in`.
        lock_files=(),
        toolchain_pins=(),
        read_for_commands=("CMakeLists.txt", "*.cmake"),
        settings_mergers={"CMakeLists.txt": cmake_lists.with_test_statements},
        script_mergers={},
    ),
    ecosystem=ecosystem.ECOSYSTEM,
    runners=(ctest.RUNNER,),
    listen=None,
    tools=(),
    syntax=None,  # Its tests are written with macros, which no grammar can read without running the preprocessor.
    weakening=WeakeningSigns(
        suppression_comments=("cppcheck-suppress", r"g?cov_excl_\w+", r"gcovr_excl_\w+"),
        suppression_attributes=(r"(?:GCC|clang)\s+diagnostic\s+ignored",),
        check_commands=("ctest|clang-tidy|cppcheck",),
        command_files=(),
        settings_file_tools=("clang-tidy", "gcovr"),
        shared_settings_files=(),
        settings_section_tools=(),
        runner_callbacks=(),
        harmless_callbacks=(),
        runner_internals=(),
        startup_files=(r"(^|/)CTestCustom\.cmake(\.in)?$",),
        test_detection=("CTEST_INTERACTIVE_DEBUG_MODE",),
    ),
)
