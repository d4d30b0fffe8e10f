# Built from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.12-slim
# EXTRAS=[all] adds torch, transformers and the rest.
ARG EXTRAS=""
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /source/
COPY graphkg /source/graphkg
COPY loaders /source/loaders
COPY cypher /source/cypher
RUN pip install --no-cache-dir "/source${EXTRAS}" && rm -rf /source \
    && useradd --create-home graphkg && install -d -o graphkg /work
USER graphkg
WORKDIR /work
ENTRYPOINT ["graphkg"]
CMD ["--help"]
