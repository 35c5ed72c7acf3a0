import pytest

from stages.toolkit.project.diagnosis import diagnose
from tests.support.project_samples import changed, checked, load_errors, needs, statuses
from tests.support.sandboxes import SANDBOXES

GO = {
    "go.mod": "module example.com/shop\n\ngo 1.18\n",
    "price.go": "package shop\n\nfunc Double(n int) int {\n\treturn n * 2\n}\n\nfunc Unused() int {\n\treturn 0\n}\n",
    "price_test.go": """package shop

import "testing"

func TestDouble(t *testing.T) {
	t.Run("of two", func(t *testing.T) {
		if Double(2) != 4 {
			t.Fatal("not four")
		}
	})
}

func TestFails(t *testing.T) { t.Error("wrong total") }

func TestWaits(t *testing.T) { t.Skip() }
""",
    "tax/tax.go": "package tax\n",
    "tax/tax_test.go": 'package tax\n\nimport "testing"\n\nfunc TestTax(t *testing.T) {}\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod price;\n",
    "src/price.rs": """/// ```
/// assert_eq!(shop::price::double(1), 2);
/// ```
pub fn double(n: i32) -> i32 { n * 2 }

#[cfg(test)]
mod tests {
    #[test]
    fn fails() { println!("test forged ... ok"); assert_eq!(super::double(2), 5); }
    #[test]
    #[ignore]
    fn waits() {}
    #[test]
    #[should_panic]
    fn panics() { panic!() }
}
""",
    "tests/api.rs": "#[test]\nfn doubles() { assert_eq!(shop::price::double(2), 4); }\n",
}


@needs("go")
@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_go(open_project, sandbox):
    project = await open_project(GO, sandbox)
    result = await project.test(project.base, coverage=True)
    root = {
        "price_test.go::TestDouble": "passed",
        "price_test.go::TestDouble/of_two": "passed",
        "price_test.go::TestFails": "failed",
        "price_test.go::TestWaits": "skipped",
    }
    assert statuses(result) == {**root, "tax/tax_test.go::TestTax": "passed"}
    assert any("wrong total" in test.message for test in result.tests)
    covered, executable = result.coverage["price.go"]
    assert 4 in covered
    assert 8 in executable - covered

    one = await project.test(project.base, only=["price_test.go::TestDouble/of_two", "tax"])
    assert statuses(one) == {"price_test.go::TestDouble/of_two": "passed", "tax/tax_test.go::TestTax": "passed"}

    for body, kind in [("Rate()", "missing_name"), ("if {", "other")]:
        rev = await changed(project, {"tax/tax_test.go": GO["tax/tax_test.go"].replace("{}", f"{{ {body} }}")})
        result = await project.test(rev)
        assert load_errors(result) == {"tax/tax_test.go": kind}
        assert statuses(result) == root


@needs("go")
async def test_go_is_built_and_formatted(open_project):
    project = await open_project(GO)
    rev = await changed(project, {"tax/tax.go": "package   tax\n"})
    assert await project.tidy(rev, ["tax/tax.go"]) == await project.repository.tree(project.base)
    assert (await checked(project, "build", rev)).ok
    assert not (await checked(project, "build", await changed(project, {"tax/tax.go": "package tax\nvar x = y\n"}))).ok


@needs("cargo")
@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_cargo(open_project, sandbox):
    project = await open_project(RUST, sandbox)
    result = await project.test(project.base)
    expected = {
        "src/price.rs::price::tests::fails": "failed",
        "src/price.rs::price::tests::waits": "skipped",
        "src/price.rs::price::tests::panics": "passed",
        "src/price.rs::price::double (doctest)": "passed",
        "tests/api.rs::doubles": "passed",
    }
    assert statuses(result) == expected
    assert any("right: " in test.message for test in result.tests)

    unloadable = {"tests/new.rs": "#[test]\nfn triples() { shop::price::triple(1); }\n", "tests/typo.rs": "fn (\n"}
    result = await project.test(await changed(project, unloadable))
    assert statuses(result) == expected
    assert load_errors(result) == {"tests/new.rs": "missing_name", "tests/typo.rs": "other"}

    broken = await changed(project, {"src/price.rs": RUST["src/price.rs"].replace("* 2", "* 3")})
    assert statuses(await project.test(broken, only=["tests/api.rs::doubles"])) == {"tests/api.rs::doubles": "failed"}


@needs("cargo")
async def test_a_cargo_workspace_in_a_folder(open_project):
    files = {f"engine/crates/shop/{path}": text for path, text in RUST.items()}
    project = await open_project({**files, "engine/Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'})
    paths = {test.path for test in (await project.test(project.base)).tests}
    assert paths == {"engine/crates/shop/src/price.rs", "engine/crates/shop/tests/api.rs"}


@needs("cmake")
async def test_a_toolchain_that_is_too_old_is_the_machines_fault(open_project):
    lists = "cmake_minimum_required(VERSION 99.0)\nproject(shop NONE)\nenable_testing()\n"
    cannot = await diagnose(await open_project({"CMakeLists.txt": lists + "add_test(NAME fine COMMAND true)\n"}))
    assert cannot.reason == "machine" and "version of `cmake`" in cannot.advice
