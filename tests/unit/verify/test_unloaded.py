import pytest

from stages.toolkit.verify.unloaded import may_reach

TEXTS = {
    "shop/__init__.py": "from .cart import (\n    total,\n)\n",
    "shop/cart.py": "from shop import tax\nRATES = 'rates.json'\n",
    "shop/tax.py": "",
    "tools/release.py": "",
    "tests/test_cart.py": "import absent\nimport shop\n",
    "tests/cli/conftest.py": "import absent\n",
    "tests/cli/test_release.py": "from tools import release\n",
}


@pytest.mark.parametrize(
    "test_file, changed, expected",
    [
        ("tests/test_cart.py", "shop/tax.py", True),
        ("tests/test_cart.py", "shop/rates.json", True),
        ("tests/test_cart.py", "tests/test_cart.py", True),
        ("tests/test_cart.py", "tools/release.py", False),
        ("tests/cli/conftest.py", "tools/release.py", True),
        ("tests/cli/conftest.py", "shop/tax.py", False),
        ("some package", "shop/tax.py", True),
    ],
)
def test_whether_a_test_file_may_reach_a_changed_file(test_file, changed, expected):
    assert may_reach(test_file, {changed}, TEXTS) == expected
