# Put POSTGRES_PASSWORD and TRODDEN_ADMIN_TOKEN in .env first. `openssl rand -hex 32` makes one.
# Any other TRODDEN_ setting goes there too.
x-trodden: &trodden
  build:
    context: .
    args:
      - BASE_IMAGE
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgis:
      condition: service_healthy
  volumes:
    - backups:/backups
  env_file: .env
  environment:
    TRODDEN_DATABASE_URL: postgresql://trodden@postgis/trodden
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    TRODDEN_ADMIN_TOKEN: ${TRODDEN_ADMIN_TOKEN:?set TRODDEN_ADMIN_TOKEN in .env}

services:
  postgis:
    # PostGIS's own image is only for amd64. This is the one that it starts from, for Arm as well.
    build:
      dockerfile_inline: |
        FROM postgres:18-trixie
        RUN apt-get update && apt-get install --yes --no-install-recommends postgresql-18-postgis-3 \
            && rm -rf /var/lib/apt/lists/*
    restart: unless-stopped
    shm_size: 256mb
    # Statements and the details of errors would put coordinates in the log.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse -c random_page_cost=1.1
    environment:
      POSTGRES_USER: trodden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgis:/var/lib/postgresql
    healthcheck:
      # Over TCP, which the image opens only once it has made the database.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "trodden"]
      interval: 2s
      retries: 60

  api:
    <<: *trodden
    command: serve --host 0.0.0.0 --job-workers 0
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *trodden
    command: worker
    healthcheck:
      disable: true

volumes:
  backups:
  postgis:
