FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git redis-server tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 arcus \
    && install --directory --owner arcus --group arcus --mode 700 /data /run/redis

COPY . /tmp/arcus
RUN python -m venv /opt/arcus \
    && /opt/arcus/bin/pip install --no-cache-dir --constraint /tmp/arcus/constraints.txt /tmp/arcus \
    && ln -s /opt/arcus/bin/arcus /usr/local/bin/arcus \
    && rm -rf /tmp/arcus

# The base image has no bytecode, and a user who cannot write it would compile the library for every command.
RUN python -m compileall -q -x '/(tests?|lib2to3|site-packages)/' /usr/local/lib/python3.11

USER 10001
WORKDIR /data
VOLUME /data
ENV ARCUS_DATA_DIR=/data ARCUS_HOST=0.0.0.0 ARCUS_PORT=8000
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import os, urllib.request as u; u.urlopen(f'http://127.0.0.1:{os.environ[\"ARCUS_PORT\"]}/healthz')"]

# tini reaps the processes that a repository's tests leave behind.
ENTRYPOINT ["tini", "--", "arcus"]
CMD ["serve"]
