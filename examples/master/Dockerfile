# From the top of the repository: docker build -f examples/master/Dockerfile -t bobbin-example-master:dev .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --example master

FROM debian:trixie-slim
# For the master in shell.yaml.
RUN apt-get update && apt-get install --yes --no-install-recommends kubectl && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/examples/master /master
