import pytest

from bot.demo.model.server import ScriptedModel
from tests.support import calc
from tests.support.laptop import a_checkout, environment


@pytest.fixture
async def model():
    async with ScriptedModel(calc.story()).serving() as model:
        yield model
    assert not model.unscripted


@pytest.fixture
def env(tmp_path, model):
    return environment(tmp_path, **model.environment())


@pytest.fixture
def checkout(tmp_path):
    return a_checkout(tmp_path / "calc", calc.FILES)
