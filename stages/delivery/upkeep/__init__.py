"""The parts of the `steward` stage, which keeps a ready pull request mergeable.

That is: conflicts, review threads and red CI.
"""
