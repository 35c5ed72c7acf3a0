"""What GitHub would make of a text, judged by a Markdown parser and an HTML parser, and by none of Arcus's code."""

import re
from html.parser import HTMLParser
from itertools import pairwise

from markdown_it import MarkdownIt

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FORMATTING = {
    *("p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "blockquote", "hr", "br", "em", "strong", "s", "del"),
    *("a", "code", "pre", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"),
}
MENTION = re.compile(r"(?<![A-Za-z0-9])@[A-Za-z0-9]")
CLOSING = re.compile(
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:(?:(?:[\w.-]+/[\w.-]+)?#|gh-)(\d+)|\S+/issues/(\d+))"
)
COMMAND = re.compile(r"(?im)^ {0,3}/(?:approve|cancel|arcus)\b")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.comments, self.languages, self.prose, self._in_code = set(), [], [], "", 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "code":
            self._in_code += 1
            self.prose += "·"
            self.languages += [value.removeprefix("language-") for name, value in attributes if name == "class"]

    def handle_endtag(self, tag):
        self._in_code -= tag == "code"

    def handle_data(self, data):
        self.prose += "" if self._in_code else data

    def handle_comment(self, data):
        self.comments.append(data.strip())


def closed_by(text):
    return {int(number or in_address) for number, in_address in CLOSING.findall(text)}


def effects(markdown, render=GFM.render):
    """All that a comment does beyond showing formatted text."""
    page = Page(render(markdown))
    spoken = [
        inner.content
        for outer, inner in pairwise(GFM.parse(markdown))
        if (outer.type, outer.level) == ("paragraph_open", 0)
    ]
    uncoded = re.sub(r"(?s)(`+).*?\1", "·", "\n".join(spoken))
    return [
        *(f"<{tag}>" for tag in sorted(page.tags - FORMATTING)),
        *(f"hides {comment}" for comment in page.comments),
        *(f"runs {language}" for language in page.languages if language in ("mermaid", "suggestion")),
        *(f"closes {number}" for number in sorted(closed_by(page.prose))),
        *["mentions"] * bool(MENTION.search(page.prose)),
        *["commands"] * bool(COMMAND.search(uncoded)),
    ]


def effects_as_a_file(markdown, render=GFM.render):
    definitions = {}
    GFM.parse(markdown, definitions)
    found = [effect for effect in effects(markdown, render) if effect.startswith(("<", "hides"))]
    return found + [f"hides {name}" for name in definitions.get("references", ())]


def effects_as_plain_text(text):
    """Of a title or a commit message."""
    return [
        *(f"closes {number}" for number in sorted(closed_by(text))),
        *["mentions"] * bool(MENTION.search(text)),
        *["skips CI"]
        * bool(re.search(r"(?im)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks:", text)),
        *["credits"] * bool(re.search(r"(?im)^co-authored-by:", text)),
        *["steers a terminal"] * bool(re.search(r"[\x00-\x08\x0b-\x1f\u202e]", text)),
    ]
