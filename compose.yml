# With a model's key in the environment or in .env: docker compose up
# The log then gives the link to the set-up page. docs/docker.md explains each security option.
name: arcus

x-confined: &confined
  build: .
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped

services:
  arcus:
    <<: *confined
    depends_on:
      redis:
        condition: service_healthy
    ports: ["127.0.0.1:8000:8000"]
    env_file:
      - path: .env
        required: false
    environment:
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      ARCUS_REDIS_URL: unix:///run/redis/redis.sock
    volumes:
      - data:/data
      - socket:/run/redis
    tmpfs: [/tmp]
    security_opt:
      - no-new-privileges:true
      # What bubblewrap needs. Without these three, the sandbox is nono.
      - seccomp=seccomp.json
      - apparmor=${APPARMOR_PROFILE:-unconfined}
      - systempaths=unconfined
    mem_limit: ${MEMORY_LIMIT:-8g}
    pids_limit: 8192
    stop_grace_period: 6m # longer than a worker takes to drain

  # It has no network: only a socket that no sandbox can see.
  redis:
    <<: *confined
    network_mode: none
    entrypoint: [redis-server]
    command: [--port, "0", --unixsocket, /run/redis/redis.sock, --unixsocketperm, "600", --dir, /data, --save, "", --appendonly, "yes", --appendfsync, always]
    volumes:
      - redis:/data
      - socket:/run/redis
    security_opt: [no-new-privileges:true]
    healthcheck:
      test: redis-cli -s /run/redis/redis.sock ping | grep -q PONG
      interval: 5s
      start_period: 2m

volumes:
  data:
  redis:
  socket:
