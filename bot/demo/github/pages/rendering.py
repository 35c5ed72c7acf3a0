"""Renders the stand-in's pages in the dashboard's style, and Markdown much as GitHub does."""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from bot.messages.status import Label
from bot.server.dashboard.rendering import HEADERS, SCRIPT, STYLE, asset, security_policy, templates_of

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_UNKNOWN_TAG = re.compile(r"<(?!/?(?:details|summary|code|sub|b|br)>)")
_REFERENCE = re.compile(r"(?<![\w&])#(\d{1,9})\b")


def _html(_: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    """Escape HTML, except for a few tags with no attributes."""
    return _UNKNOWN_TAG.sub("&lt;", _COMMENT.sub("", tokens[at].content))


def _text(_: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    issues = escapeHtml(f"{env['repository'].html_url}/issues")
    return _REFERENCE.sub(lambda found: f'<a href="{issues}/{found[1]}">{found[0]}</a>', escapeHtml(tokens[at].content))


_MARKDOWN = MarkdownIt("js-default", {"html": True, "breaks": True}).disable("image")
for _name, _rule in {"html_block": _html, "html_inline": _html, "text": _text}.items():
    _MARKDOWN.add_render_rule(_name, _rule)

_STYLE = STYLE + asset("stand_in.css", __package__)
_TEMPLATES = templates_of(__package__)
_TEMPLATES.globals |= {"style": _STYLE, "tones": {label: label.name.lower() for label in Label}}
_TEMPLATES.filters["markdown"] = lambda text, repository: Markup(
    _MARKDOWN.render(text or "", {"repository": repository})
)
# A form leads back to whoever asked for an App.
_HEADERS = HEADERS | {"Content-Security-Policy": security_policy(_STYLE, SCRIPT, "'self' http: https:")}


def page(template: str, status: int = 200, /, **values: object) -> Response:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status, _HEADERS)
