WITH_TOOLS = tools=$$(scripts/install-tools) && BOBBIN_TOOLS="$$tools" PATH="$$tools:$$PATH"
# Several runs write at once, so a failure is printed beside its test and not at the end of its run.
SANDBOX_TESTS = $(WITH_TOOLS) cargo test --locked --test sandbox -- --nocapture
OTHER_TESTS = $(filter-out sandbox,$(basename $(notdir $(wildcard tests/*.rs))))

.PHONY: build tools demo test test-scenarios test-edge test-rest lint outside conformance agreement soak planted-bugs e2e spark bench bench-hadoop crds

build:
	cargo build --locked

# etcd, Kubernetes, kubectl and Helm, in the user's cache.
tools:
	@scripts/install-tools

demo: build tools
	cargo run --locked --quiet -- sandbox --nodes 7 -- scripts/demo

# Every tier but real nodes. The sandbox mostly waits, so two of them run beside the rest.
test: tools
	cargo test --locked --no-run
	$(MAKE) --no-print-directory --jobs=3 test-scenarios test-edge test-rest

test-scenarios:
	$(SANDBOX_TESTS) scenarios::
	$(SANDBOX_TESTS) federation::

test-edge:
	$(SANDBOX_TESTS) --skip scenarios:: --skip federation::

test-rest:
	$(WITH_TOOLS) nice cargo test --locked --lib --bins $(addprefix --test ,$(OTHER_TESTS))
	MAKEFLAGS= nice cargo test --locked --doc

# The pages in Chromium, and the metrics under promtool. It needs chromedriver and promtool.
outside:
	$(WITH_TOOLS) cargo test --locked --test sandbox -- --ignored

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets --test e2e -- -D warnings

# Asks Hadoop again, which needs Java 17 and Maven, and compares.
conformance:
	cargo test --locked --test conformance -- --ignored --test-threads=1
	cargo test --locked --test conformance -- --nocapture

# Compares with kube-scheduler on many more seeds than `make test` does.
agreement:
	$(WITH_TOOLS) SEEDS=$${SEEDS:-0..100} cargo test --locked --test agreement -- --nocapture

# The simulation under faults, on many more seeds than `make test` runs.
soak:
	SEEDS=$${SEEDS:-0..100000} cargo test --locked --profile soak --test simulated faults -- --nocapture

# Shows that the simulation finds bugs that are put into a copy of the code.
planted-bugs:
	scripts/planted-bugs

# Against the cluster in KUBECONFIG. docs/testing.md says what it needs.
e2e:
	$(WITH_TOOLS) cargo test --locked --test e2e

# The same, with an image of Spark and its spark-submit.
spark:
	$(WITH_TOOLS) cargo test --locked --test e2e spark -- --ignored --nocapture --test-threads=1

bench: tools
	cargo bench --locked --bench cluster --bench core --bench pages --bench reservations --bench routing --bench takeover

# Beside Hadoop, which needs Java 17 and Maven.
bench-hadoop:
	cargo bench --locked --bench core -- hadoop
	cargo bench --locked --bench quality

crds:
	cargo run --locked --quiet -- crds --output-dir crds
	cargo run --locked --quiet -- crds > charts/bobbin/files/crds.yaml
	REWRITE=1 cargo test --locked --quiet --test reference
