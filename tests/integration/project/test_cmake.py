from tests.support.project_samples import changed, load_errors, needs, statuses

pytestmark = needs("cmake")

SHOP = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(shop C)
option(SHOP_BUILD_TESTS "" OFF)
add_library(shop price.c)
if(SHOP_BUILD_TESTS)
  enable_testing()
  foreach(name doubles fails waits)
    add_executable(${name} EXCLUDE_FROM_ALL tests/${name}.c)
    target_link_libraries(${name} shop)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  set_tests_properties(waits PROPERTIES SKIP_RETURN_CODE 77)
endif()
""",
    "price.c": "int twice(int n) { return n * 2; }\n",
    "tests/doubles.c": "int twice(int);\nint main(void) { return twice(2) != 4; }\n",
    "tests/fails.c": '#include <stdio.h>\nint main(void) { puts("wrong total"); return 1; }\n',
    "tests/waits.c": "int main(void) { return 77; }\n",
    "tools/summary.py": "",
}
DOUBLES = "tests/doubles.c::doubles"
OTHERS = {"tests/fails.c::fails": "failed", "tests/waits.c::waits": "skipped"}


async def test_each_tree_is_built_and_tested(open_project):
    project = await open_project(SHOP)
    result = await project.test(project.base)
    assert statuses(result) == {DOUBLES: "passed", **OTHERS}
    assert "wrong total" in result.tests[1].message

    broken = await changed(project, {"price.c": "int twice(int n) { return 0; }\n"})
    assert statuses(await project.test(broken, only=[DOUBLES])) == {DOUBLES: "failed"}

    # The program that the last tree built must not run in place of one that does not link.
    result = await project.test(await changed(project, {"price.c": "int other(void) { return 0; }\n"}))
    assert (statuses(result), load_errors(result)) == (OTHERS, {"tests/doubles.c": "missing_name"})


async def test_what_set_up_fetched_is_built_offline(open_project, serve_folder, tmp_path):
    (tmp_path / "served").mkdir()
    (tmp_path / "served/four.h").write_text("#define FOUR 4\n")
    address, options = serve_folder(tmp_path / "served")
    lists = f"""cmake_minimum_required(VERSION 3.21)
project(shop C)
include(FetchContent)
FetchContent_Declare(four URL {address}/four.h DOWNLOAD_NO_EXTRACT ON)
FetchContent_MakeAvailable(four)
enable_testing()
add_executable(four test.c)
target_include_directories(four PRIVATE ${{four_SOURCE_DIR}})
add_test(NAME four COMMAND four)
"""
    files = {"CMakeLists.txt": lists, "test.c": '#include "four.h"\nint main(void) { return FOUR != 4; }\n'}
    project = await open_project(files, workspace_options=options)
    assert statuses(await project.test(project.base)) == {"test.c::four": "passed"}
