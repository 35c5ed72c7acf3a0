"""The stages from the final checks to the merge, and their parts: closure, deliver and steward."""
