"""The pipeline. `pipeline.toml` declares it, and each stage is a module named after its key.

Nothing here imports GitHub's client or Redis.
"""
