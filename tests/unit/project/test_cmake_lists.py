import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.project.languages.c.cmake_lists import declares_tests, options_for_tests, with_test_statements

BASE = "project(shop C)\nadd_library(shop a.c)\nenable_testing()\n"
TEST = "add_executable(three three.c)\ntarget_link_libraries(three shop)\nadd_test(NAME three COMMAND three)\n"


@pytest.mark.parametrize(
    "option, builds_tests",
    [
        *((name, True) for name in ("BUILD_TESTING", "SH_TEST", "ENABLE_SHOP_TEST", "Shop_BuildTests")),
        *((name, False) for name in ("SHOP_CUDA_TEST", "BUILD_FUZZ_TESTS", "NO_TESTS", "USE_LATEST")),
    ],
)
def test_only_the_options_that_build_tests_are_turned_on(option, builds_tests):
    assert options_for_tests(f'project(shop)\noption({option} "a (b" OFF)') == ([option] if builds_tests else [])


def test_a_comment_declares_nothing():
    assert not declares_tests("# enable_testing()\n#[[\nadd_test(a b)\n]]\nproject(a)")
    assert declares_tests(BASE)


def test_one_sides_product_is_built_with_the_others_tests():
    head = BASE.replace("a.c", "a.c b.c") + TEST
    assert with_test_statements(BASE, head) == BASE + TEST
    assert with_test_statements(head, BASE) == BASE.replace("a.c", "a.c b.c")


PIECES = ["if(", "endif()", "(", ")", '"', "#", "[[", "]]", "\\", "\n", "add_test(a b)", "option(TESTS", " a"]


@settings(derandomize=True, max_examples=150)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_read(text):
    assert with_test_statements(text, text) is None
    assert all(name in text for name in options_for_tests(text))
