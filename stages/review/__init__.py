"""The stages that judge what was built, and their parts: code_review, pull_review, blind_tests and acceptance."""
