"""The stages that judge what was built, and their parts: code_review, pull_review, blind_tests and acceptance.

"The ladder" is the series of checks that `arcus verify` makes. `review.json` stores its results under that name.
"""
