"""The kinds of route, for the code that must tell them apart. The manifest has their steps."""


def is_campaign(route: str) -> bool:
    """Whether children do the work. A compound story is a campaign without the interview and the design."""
    return route in ("campaign", "compound")


def builds(route: str) -> bool:
    """Whether it leads from a story to new code, and does not only review or describe what is there."""
    return route in ("story", "quick") or is_campaign(route)
