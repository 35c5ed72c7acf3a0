"""The parts of the `task` stage: write failing tests, make them pass, then simplify."""
