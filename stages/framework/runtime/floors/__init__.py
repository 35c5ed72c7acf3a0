"""The floors that stages share. A floor is a check that code makes of a step's work, and no agent can overrule."""

# Importing a module registers its floors.
from stages.framework.runtime.floors import artifacts, campaign, records

__all__ = ["artifacts", "campaign", "records"]
