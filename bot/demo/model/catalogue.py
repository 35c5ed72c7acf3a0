"""The endpoint that lists the models, which both providers offer free to a valid key."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from stages.toolkit.agents.models import DEFAULT_MODELS


def catalogue_routes(key: str, *more_names: str) -> list[Route]:
    names = sorted({*more_names, *(name for tiers in DEFAULT_MODELS.values() for name in tiers.values())})

    async def show(request: Request) -> Response:
        if request.headers.get("x-api-key") != key and request.headers.get("authorization") != f"Bearer {key}":
            return JSONResponse({"error": {"message": "The API key is not valid."}}, 401)
        if (name := request.path_params.get("name")) is None:
            return JSONResponse({"data": [{"id": each} for each in names]})
        return JSONResponse({"id": name}) if name in names else JSONResponse({"error": {"message": "Not found."}}, 404)

    return [Route("/v1/models", show), Route("/v1/models/{name}", show)]
