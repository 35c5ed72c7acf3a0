"""Turns the containers that a CI job starts into commands that start the machine's own servers."""

import io
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from shlex import quote
from typing import Any

from dotenv import dotenv_values

from stages.toolkit.project.discovery.expressions import UNKNOWN
from stages.toolkit.project.discovery.workflows import WorkflowJob
from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.shell import ShellCommand, join

COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
COMPOSE_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\}|\$(\w+)")


@dataclass(frozen=True)
class CiService:
    image: str
    source: str
    program: str = ""  # What the machine must have. Empty if Arcus cannot start this image.
    port: int = 0
    script: str = ""


@dataclass(frozen=True)
class _Server:
    images: str  # A regular expression.
    program: str
    port: int
    start: Callable[[int, Mapping[str, str]], str]  # Given the port and the container's variables.


def _postgres(port: int, env: Mapping[str, str]) -> str:
    """Any password is accepted, as only the sandbox can reach the server."""
    user = env.get("POSTGRES_USER") or "postgres"
    database = env.get("POSTGRES_DB") or user
    folder = f"/tmp/postgres-{port}"
    steps = [
        f"initdb -N -E UTF8 -A trust -U {quote(user)} {folder}",
        f"pg_ctl -D {folder} -o '-k /tmp -p {port} -F' -w start",
    ]
    if database != "postgres":
        steps.append(f"createdb -h localhost -p {port} -U {quote(user)} -- {quote(database)}")
    return " && ".join(steps)


def _mysql(port: int, env: Mapping[str, str]) -> str:
    """MariaDB has its own program to make the data folder."""
    options = f"--no-defaults --datadir=/tmp/mysql-{port}"
    database = (env.get("MYSQL_DATABASE") or env.get("MARIADB_DATABASE") or "test").replace("`", "")
    user = re.sub(r"\W", "", env.get("MYSQL_USER") or env.get("MARIADB_USER") or "root")
    password = env.get("MYSQL_PASSWORD") or env.get("MARIADB_PASSWORD") or ""
    root_password = env.get("MYSQL_ROOT_PASSWORD") or env.get("MARIADB_ROOT_PASSWORD") or ""
    statements = [f"CREATE DATABASE IF NOT EXISTS `{database}`;"]
    for name, secret in {user: password, "root": root_password}.items():
        literal = secret.replace("\\", "\\\\").replace("'", "''")
        statements += [
            f"CREATE USER IF NOT EXISTS '{name}'@'%' IDENTIFIED BY '{literal}';",
            f"GRANT ALL ON *.* TO '{name}'@'%' WITH GRANT OPTION;",
        ]
    statements += ["DROP USER IF EXISTS 'root'@'127.0.0.1', 'root'@'::1';"]
    return (
        f"if command -v mariadb-install-db; then mariadb-install-db {options} --skip-test-db; "
        f"else mysqld {options} --initialize-insecure; fi && "
        f"printf '%s\\n' {' '.join(map(quote, statements))} >/tmp/mysql-{port}.sql && "
        f"mysqld {options} --port={port} --socket=/tmp/mysql-{port}.sock --skip-name-resolve "
        f"--init-file=/tmp/mysql-{port}.sql"
    )


def _redis(port: int, env: Mapping[str, str]) -> str:
    password = f" --requirepass {quote(env['REDIS_PASSWORD'])}" if env.get("REDIS_PASSWORD") else ""
    return f"redis-server --port {port} --dir /tmp --save ''{password}"


def _mongodb(port: int, env: Mapping[str, str]) -> str:
    return f"mkdir /tmp/mongo-{port} && mongod --dbpath /tmp/mongo-{port} --port {port}"


SERVERS = (
    _Server("postgres|postgresql|postgis|pgvector|timescaledb", "initdb", 5432, _postgres),
    _Server("mysql|mariadb", "mysqld", 3306, _mysql),
    _Server("redis|valkey", "redis-server", 6379, _redis),
    _Server("mongo|mongodb", "mongod", 27017, _mongodb),
    _Server("memcached", "memcached", 11211, lambda port, env: f"memcached -p {port}"),
)


def find_services(layout: Layout, job: WorkflowJob, commands: list[ShellCommand]) -> tuple[CiService, ...]:
    """The job's `services`, and those that its `commands` start with Docker Compose."""
    found = []
    for container in map(mapping, mapping(job.settings, "services").values()):
        env = {name: job.fill(value, {}, job.rows[0]) for name, value in mapping(container, "env").items()}
        known = {name: value for name, value in env.items() if UNKNOWN not in value}
        image = job.fill(container.get("image"), {}, job.rows[0])
        found.append(_service(image, job.path, strings(container.get("ports")), known))
    for command in commands:
        if command.starts_with("docker", "compose") or command.starts_with("docker-compose"):
            found += _composed(layout, command)
    distinct: dict[int | str, CiService] = {}
    for service in found:
        if service.image:
            distinct.setdefault(service.port or service.image, service)  # Two servers cannot share a port.
    return tuple(distinct.values())


def _service(image: str, source: str, ports: list[str], env: Mapping[str, str]) -> CiService:
    name = posixpath.basename(image.partition("@")[0]).partition(":")[0]
    server = next((server for server in SERVERS if re.fullmatch(server.images, name)), None)
    if server is None:
        return CiService(name, source)
    published = re.search(rf"(\d+):{server.port}\b", " ".join(ports))
    port = int(published[1]) if published else server.port
    return CiService(name, source, server.program, port, server.start(port, env))


def _composed(layout: Layout, command: ShellCommand) -> Iterator[CiService]:
    if "up" not in command.argv:
        return
    paths = [join(command.folder, path) for path in command.values("-f", "--file")]
    if not paths:
        names = [*COMPOSE_FILES, *(name.replace("compose.", "compose.override.") for name in COMPOSE_FILES)]
        paths = [join(command.folder, name) for name in names]
    paths = [path for path in paths if path in layout.texts and path.endswith((".yml", ".yaml"))]
    containers: dict[str, dict[str, Any]] = {}
    for path in paths:
        for name, container in layout.table("", path, "services").items():
            containers[name] = {**containers.get(name, {}), **mapping(container)}
    named = [word for word in command.argv[command.argv.index("up") :] if word in containers]
    for name in named or containers:
        yield _from_compose(layout, paths[0], containers[name])


def _from_compose(layout: Layout, path: str, container: dict[str, Any]) -> CiService:
    dotenv = dotenv_values(stream=io.StringIO(layout.text(posixpath.dirname(path), ".env")), interpolate=False)
    defaults = {name: value for name, value in dotenv.items() if value is not None}

    def filled(value: object) -> str:
        text = value if isinstance(value, str) else ""
        return COMPOSE_VARIABLE.sub(lambda match: defaults.get(match[1] or match[3]) or match[2] or "", text)

    env = dict(defaults) if "env_file" in container else {}
    env |= {name: filled(value) for name, value in mapping(container, "environment").items()}
    for entry in items(container.get("environment")):
        name, _, value = filled(entry).partition("=")
        env[name] = value or defaults.get(name, "")
    return _service(filled(container.get("image")), path, list(map(filled, items(container.get("ports")))), env)
