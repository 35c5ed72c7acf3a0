"""The stages that judge what was built, and their parts: code_review, pull_review, blind_tests and acceptance.

Verification is the series of checks that `arcus verify` makes. `review.json` stores its results as `ladder`.
"""
