FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin bobbin

FROM debian:trixie-slim
COPY --from=build /source/target/release/bobbin /bobbin
USER 65532:65532
ENTRYPOINT ["/bobbin"]
CMD ["operator"]
