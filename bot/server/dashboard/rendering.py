"""Renders templates. Every value is escaped, and a page may run only its own style and script."""

import base64
import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from stages.toolkit.agents.interface import Usage

_MARKDOWN = MarkdownIt("js-default").disable("image")  # it escapes HTML


def asset(name: str, package: str = "bot.server.dashboard") -> Markup:
    return Markup(files(package).joinpath("templates", name).read_text("utf-8"))


def security_policy(style: str, script: str, forms_go_to: str = "'self'") -> str:
    style_hash, script_hash = (base64.b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; img-src data:; "
        f"connect-src 'self'; form-action {forms_go_to}; base-uri 'none'; frame-ancestors 'none'"
    )


STYLE, SCRIPT = asset("style.css"), asset("live.js")
HEADERS = {
    "Content-Security-Policy": security_policy(STYLE, SCRIPT),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s" if seconds >= 0.05 else "<0.1 s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s" if minutes else f"{rest} s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours < 48 else f"{hours // 24} days"


def since(moment: datetime) -> str:
    minutes = int((datetime.now(UTC) - moment).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // (24 * 60)} days ago"


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def cost(usage: Usage) -> str:
    return dollars(usage.cost_usd) if usage.priced else f"{usage.input_tokens + usage.output_tokens:,} tokens"


def templates_of(package: str) -> Environment:
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"duration": duration, "since": since, "dollars": dollars, "cost": cost}
    templates.filters["thousands"] = "{:,}".format
    templates.filters["markdown"] = lambda text: Markup(_MARKDOWN.render(text))
    templates.filters["line"] = lambda text: Markup(_MARKDOWN.renderInline(text))
    templates.globals |= {"style": STYLE, "script": SCRIPT}
    return templates


_TEMPLATES = templates_of("bot.server.dashboard")


def page(template: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: object) -> Response:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status, HEADERS | dict(headers or {}))


def error_page(status: int, headline: str, advice: str, back: str = "/") -> Response:
    return page("error.html", status, headline=headline, advice=advice, back=back)


def without_redis() -> Response:
    return error_page(503, "Redis is unavailable", "Arcus keeps trying to reach it. Reload in a moment.")
