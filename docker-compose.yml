# docs/deployment.md explains this file. Its variables come from .env, beside it.
name: mitigauge

x-mitigauge: &mitigauge
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # So that any MITIGAUGE_ variable can be set there.
  env_file:
    - path: .env
      required: false
  environment:
    MITIGAUGE_DATABASE_URL: postgresql://mitigauge:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/mitigauge
    MITIGAUGE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    # It encrypts the alert destinations. No backup holds it.
    MITIGAUGE_SECRET_KEY: ${MITIGAUGE_SECRET_KEY:?set it in .env, to the output of `openssl rand -hex 32`}
    MITIGAUGE_PUBLIC_URL: ${MITIGAUGE_PUBLIC_URL:?set it in .env}
    # A proxy on this host reaches the API from the network's gateway.
    MITIGAUGE_TRUSTED_PROXIES: ${MITIGAUGE_TRUSTED_PROXIES:-${NETWORK_PREFIX:-172.29.83}.1}
    MITIGAUGE_AGENT_CA_FILE: ${MITIGAUGE_AGENT_CA_FILE:+/etc/mitigauge/ca.pem}
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  logging: &logging
    driver: json-file
    options: { max-size: 10m, max-file: "5" }

x-alive: &alive
  test: ["CMD-SHELL", "find /tmp/alive -mmin -2 | grep -q ."]
  interval: 15s
  start_period: 60s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: mitigauge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that creates the database on a first start has only a socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=mitigauge"]
      interval: 5s
      start_period: 60s
    logging: *logging

  redis:
    image: redis:8
    restart: unless-stopped
    # It saves nothing, since its messages are only hints.
    command: ["redis-server", "--save", "", "--appendonly", "no", "--requirepass", "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
    logging: *logging

  migrate:
    <<: *mitigauge
    command: ["mitigauge", "migrate"]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *mitigauge
    command: ["mitigauge", "api", "--host", "0.0.0.0", "--port", "8000"]
    ports:
      - 127.0.0.1:${API_PORT:-8000}:8000
    volumes:
      - cache:/var/cache/mitigauge
      - type: bind
        source: ${MITIGAUGE_AGENT_CA_FILE:-/dev/null}
        target: /etc/mitigauge/ca.pem
        read_only: true
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/health", timeout=9)
      interval: 15s
      start_period: 60s

  worker:
    <<: *mitigauge
    command: ["mitigauge", "worker", "--alive-file", "/tmp/alive"]
    stop_grace_period: 60s
    healthcheck: *alive

  scheduler:
    <<: *mitigauge
    command: ["mitigauge", "scheduler", "--alive-file", "/tmp/alive"]
    healthcheck: *alive

volumes:
  database:
  # Kits of tools for agents, which are assembled again if they are lost.
  cache:

networks:
  default:
    ipam:
      config:
        - subnet: ${NETWORK_PREFIX:-172.29.83}.0/24
          gateway: ${NETWORK_PREFIX:-172.29.83}.1
