# NEO4J_PASSWORD=... docker compose -f docker/compose.yaml run --rm graphkg demo
name: graphkg
services:
  neo4j:
    image: neo4j:5.26.30-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to 8 or more characters}
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]
      interval: 5s
      retries: 60
  graphkg:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: ${GRAPHKG_EXTRAS:-}
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
    volumes:
      - work:/work
    depends_on:
      neo4j:
        condition: service_healthy
volumes:
  graph:
  work:
