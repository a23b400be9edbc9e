# The service or a worker, with all its tools. docs/deploy.md says what the sandbox needs to start.

FROM python:3.11-slim-bookworm AS build
COPY . /src
RUN python -m venv /opt/attnsim \
    && /opt/attnsim/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src

FROM python:3.11-slim-bookworm
COPY --from=build /opt/attnsim /opt/attnsim
RUN useradd --create-home --uid 1000 attnsim && install -d -o attnsim -m 700 /data
USER 1000
WORKDIR /home/attnsim
ENV HOME=/home/attnsim PATH=/opt/attnsim/bin:$PATH ATTNSIM_DATA=/data
# Installs the compilers and simulators. It warns that no sandbox starts during a build.
RUN attnsim doctor --all && rm -rf "$HOME/.cache/attnsim/tools/downloads"

VOLUME /data
EXPOSE 8000
ENTRYPOINT ["attnsim"]
CMD ["serve", "--host", "0.0.0.0"]
