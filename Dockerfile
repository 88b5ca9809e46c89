FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/mitigauge
WORKDIR /source
COPY . .
# The wheel's build hook brings its own Node, and builds the dashboard.
# As a variable, the pins also hold for the tools that build it, which `--constraint` does not reach.
RUN PIP_CONSTRAINT=/source/requirements.txt /opt/mitigauge/bin/pip install --no-cache-dir .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --create-home mitigauge \
    && install --directory --owner mitigauge --group mitigauge /var/cache/mitigauge
COPY --from=build /opt/mitigauge /opt/mitigauge
ENV PATH=/opt/mitigauge/bin:$PATH MITIGAUGE_CACHE_DIR=/var/cache/mitigauge
USER 10001:10001
WORKDIR /home/mitigauge
EXPOSE 8000
CMD ["mitigauge", "api", "--host", "0.0.0.0", "--port", "8000"]
