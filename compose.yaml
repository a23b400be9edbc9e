# PostgreSQL, a server and two workers. docs/deploy.md says how to fill in .env.
name: attnsim

x-attnsim: &attnsim
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  depends_on:
    database: {condition: service_healthy}

x-database-url: &database-url
  ATTNSIM_DATABASE: postgresql://attnsim:${POSTGRES_PASSWORD:?set it in .env}@database/attnsim

services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: attnsim
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, attnsim]
      interval: 2s
      retries: 30

  server:
    <<: *attnsim
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    environment:
      <<: *database-url
      ATTNSIM_TOKENS: ${ATTNSIM_TOKENS:?set it in .env}
    ports: ["${ATTNSIM_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz")

  worker:
    <<: *attnsim
    command: [worker]
    environment: *database-url
    deploy: {replicas: 2}
    # bubblewrap makes a user namespace and mounts /proc in it, which Docker's defaults forbid.
    # It needs no capability, and only the workers get this.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
      - no-new-privileges=true
    mem_limit: 24g
    pids_limit: 2048
    stop_grace_period: 20s

volumes:
  database:
