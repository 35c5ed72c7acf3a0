import pytest

from bot.demo.model.server import ScriptedModel


@pytest.fixture
async def model():
    async with ScriptedModel().serving() as model:
        yield model


@pytest.fixture(params=["anthropic", "openai", "openai-chat"])
def environ(request, model):
    return model.environment(request.param)
