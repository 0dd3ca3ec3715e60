# From the top of the repository: docker build -f tests/e2e/driver/Dockerfile -t driver:dev .
FROM golang:1.26
COPY . /source
RUN /source/scripts/build-driver /driver
ENTRYPOINT ["/driver"]
