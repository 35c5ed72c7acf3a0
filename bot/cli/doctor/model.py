"""Checks each model's key and name against its provider's catalogue, which costs nothing."""

from collections.abc import Mapping
from difflib import get_close_matches
from urllib.parse import quote

import httpx

from bot.cli.doctor.results import DoctorResult, DoctorResults, fault, ok, warning
from stages.toolkit.agents.models import ANTHROPIC, Model, NoModel, choose_models


async def check_models(environ: Mapping[str, str]) -> DoctorResults:
    try:
        tiers = choose_models(environ).tiers
    except NoModel as error:
        yield fault(str(error))
        return
    reported = set()
    async with httpx.AsyncClient(timeout=15) as http:
        for model in dict.fromkeys(tiers.values()):
            finding = await _look_up(http, model, [tier.name for tier in tiers if tiers[tier] == model])
            if finding not in reported:  # one key serves several models
                reported.add(finding)
                yield finding


async def _look_up(http: httpx.AsyncClient, model: Model, tiers: list[str]) -> DoctorResult:
    provider, base = model.provider, model.base_url.rstrip("/")
    url, headers = f"{base}/models", {"Authorization": f"Bearer {model.key}"}
    if provider is ANTHROPIC:
        url, headers = f"{base}/v1/models", {"x-api-key": model.key, "anthropic-version": "2023-06-01"}
    host = httpx.URL(url).host
    try:
        # Only a look-up by name finds an alias. Many compatible servers have only the list, so that is tried next.
        answer = await http.get(f"{url}/{quote(model.name, safe='')}", headers=headers)
        known = answer.is_success and "id" in _json(answer)
        if answer.status_code in (400, 404, 405):
            answer = await http.get(url, headers=headers)
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        return fault(f"{host} cannot be reached: {cause}.", f"Check the network, and {provider.url_variable}.")
    listed = _json(answer).get("data") if answer.is_success else None
    names = [str(each.get("id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    if known or model.name in names:
        return ok(f"{model} is there for this key ({', '.join(tiers).lower()}).")
    if answer.status_code == 401:
        return fault(f"{host} refuses the key.", f"Set {provider.key_variable} to a key of that provider's.")
    if not names:
        return warning(
            f"{host} does not show its models (it answered {answer.status_code}), so the key and names are unchecked.",
            f"If calls fail, check {provider.url_variable} and what the key may do.",
        )
    nearest = ", ".join(get_close_matches(model.name, names, cutoff=0))
    variables = " and ".join(f"ARCUS_MODEL_{tier}" for tier in tiers)
    return fault(f"{host} has no {model.name} for this key.", f"Set ARCUS_MODEL, or {variables}. Nearest: {nearest}.")


def _json(answer: httpx.Response) -> dict[str, object]:
    try:
        body = answer.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
