"""How the stores fail."""

from redis.exceptions import RedisError

StoreError = RedisError  # what any store's method raises when Redis is down or refuses a command


class NoRedis(Exception):
    """Redis cannot be started or reached. The text says what to do."""
