# Any Debian or Ubuntu image whose `python` is 3.11 or later, with its headers and `venv`.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++ libexpat1-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
RUN python -m venv /opt/trodden \
    && /opt/trodden/bin/pip install --no-cache-dir --constraint constraints.txt '.[parquet]'

FROM ${BASE_IMAGE}
# The core and osmium's wheel both leave expat to the system.
RUN apt-get update && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 trodden \
    && install --directory --owner trodden /data /backups
COPY --from=build /opt/trodden /opt/trodden
ENV PATH=/opt/trodden/bin:$PATH TRODDEN_DATA_DIR=/data TRODDEN_CACHE_DIR=/data/cache
USER trodden
WORKDIR /backups
VOLUME /data /backups
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["trodden"]
CMD ["serve", "--host", "0.0.0.0"]
