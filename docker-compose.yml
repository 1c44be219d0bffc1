# PHOTOS=~/Pictures docker compose up
# PHOTOS=~/Pictures docker compose --env-file cluster.env up    adds PostgreSQL and Dask
# PHOTOS=~/Pictures EXTRAS=torch docker compose up --build      adds the torch extra
name: likeness

x-likeness: &likeness
  build:
    context: .
    args:
      EXTRAS: dask,postgresql${EXTRAS:+,${EXTRAS}}
  user: ${LIKENESS_USER:-1000:1000}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - type: bind
      source: ${PHOTOS:?Name your photo folder, as in PHOTOS=~/Pictures docker compose up}
      target: /photos
      read_only: true
      bind: {create_host_path: false}
    - data:/data
    - socket:/var/run/postgresql

services:
  likeness:
    <<: *likeness
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    environment:
      LIKENESS_TOKEN: ${LIKENESS_TOKEN:-}
      LIKENESS_READ_TOKEN: ${LIKENESS_READ_TOKEN:-}
      LIKENESS_ALLOWED_ORIGINS: ${LIKENESS_ALLOWED_ORIGINS:-}
      LIKENESS_DATABASE_URL: ${LIKENESS_DATABASE_URL:-}
      LIKENESS_SCHEDULER: ${LIKENESS_SCHEDULER:-}
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/health')"]
      interval: 30s
      start_period: 30m  # The first start downloads the model.
    depends_on:
      postgresql: {condition: service_healthy, required: false}
      worker: {condition: service_started, required: false}

  # Reached only through its socket in a volume, so it needs neither a network nor a password.
  postgresql:
    profiles: [cluster]
    image: postgres:17
    restart: unless-stopped
    network_mode: none
    shm_size: 256m
    environment:
      POSTGRES_USER: likeness
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - catalog:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, likeness]
      interval: 5s
      start_period: 1m

  # A scheduler runs whatever code it is sent. Never publish its port.
  scheduler:
    <<: *likeness
    profiles: [cluster]
    volumes: [data:/data]
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]

  worker:
    <<: *likeness
    profiles: [cluster]
    command: [dask, worker, "tcp://scheduler:8786", --no-dashboard, --dashboard-address, "127.0.0.1:0", --nthreads, "${WORKER_THREADS:-2}"]
    depends_on: [scheduler]
    deploy: {replicas: 2}

volumes:
  data:  # The library, the downloaded model and its tuned copy.
  catalog:
  socket:
