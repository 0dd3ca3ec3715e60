WITH_TOOLS = tools=$$(scripts/install-tools) && BOBBIN_TOOLS="$$tools" PATH="$$tools:$$PATH"
# The agreement with kube-scheduler and the scenarios in tests/newest need this release.
WITH_NEWEST = export KUBERNETES_VERSION=1.37 && $(WITH_TOOLS)
WITH_FRAMEWORKS = frameworks=$$(scripts/install-frameworks) && export FRAMEWORKS="$$frameworks" && $(WITH_TOOLS)
# Several runs write at once, so a failure is printed beside its test and not at the end of its run.
SANDBOX_TESTS = $(WITH_TOOLS) cargo test --locked --test sandbox -- --nocapture
PURE_TESTS = $(filter-out sandbox agreement,$(basename $(notdir $(wildcard tests/*.rs))))
# Those that depend most on how a real API server behaves.
MAIN_SCENARIOS = $(patsubst %,scenarios::%::,applications autoscaling endings plain_pods preemption resizing restart)

.PHONY: check test test-all test-scenarios test-main-scenarios test-other-scenarios test-edge test-outages test-federation test-server test-newest test-manual test-rest
.PHONY: build tools demo lint outside conformance agreement jitter soak planted-bugs e2e spark frameworks frameworks-sandbox frameworks-nodes bench bench-traces bench-hadoop crds

build:
	cargo build --locked

# etcd, Kubernetes, kubectl and Helm, in the user's cache.
tools:
	@scripts/install-tools

demo: build tools
	BOBBIN=$${CARGO_TARGET_DIR:-target}/debug/bobbin cargo run --locked --quiet -- sandbox --nodes 7 -- scripts/demo

# The tiers that need no server, on a few seeds each and without their slowest tests.
check:
	SEEDS=$${SEEDS:-0..10} cargo test --locked --quiet --lib --bins $(addprefix --test ,$(PURE_TESTS)) \
	  -- --skip floods:: --skip routing::faults:: --skip postgres

# `check`, the edge and the main scenarios. A sandbox mostly waits, so two run beside the rest.
test: tools
	cargo test --locked --no-run
	$(MAKE) --no-print-directory --jobs=3 test-edge test-main-scenarios check

# Every tier but real nodes, on all its usual seeds. The longest parts start first.
test-all: tools
	cargo test --locked --no-run
	$(MAKE) --no-print-directory --jobs=4 test-rest test-other-scenarios test-main-scenarios test-edge test-newest test-outages test-federation test-server test-manual

test-scenarios: test-main-scenarios test-other-scenarios

test-main-scenarios:
	$(SANDBOX_TESTS) $(MAIN_SCENARIOS)

test-other-scenarios:
	$(SANDBOX_TESTS) scenarios:: $(addprefix --skip ,$(MAIN_SCENARIOS))

test-edge:
	$(SANDBOX_TESTS) --skip scenarios:: --skip outages:: --skip federation:: --skip newest:: --skip server::

test-outages:
	$(SANDBOX_TESTS) outages:: --skip federation:: --skip server::

test-federation:
	$(SANDBOX_TESTS) federation::

test-server:
	$(SANDBOX_TESTS) server::

test-newest:
	$(WITH_NEWEST) cargo test --locked --test sandbox -- --nocapture newest:: versions:: manuals:: enforcement:: argo_cd_could
	$(WITH_NEWEST) cargo test --locked --test agreement

test-manual:
	$(WITH_TOOLS) cargo test --locked --test manual -- --nocapture

test-rest:
	$(WITH_TOOLS) nice cargo test --locked --lib --bins $(addprefix --test ,$(PURE_TESTS))
	MAKEFLAGS= nice cargo test --locked --doc

# The pages in Chromium, the metrics under promtool, and YARN's API under a real client. docs/internals/testing.md says what it needs.
outside:
	$(WITH_TOOLS) cargo test --locked --test sandbox -- --ignored --skip frameworks::

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets --test e2e -- -D warnings

# Asks Hadoop again, which needs Java 17 and Maven, and compares.
conformance:
	cargo test --locked --test conformance -- --ignored --test-threads=1
	cargo test --locked --test conformance -- --nocapture

# Compares with kube-scheduler on many more seeds than `make test-all` does.
agreement:
	$(WITH_NEWEST) SEEDS=$${SEEDS:-0..100} cargo test --locked --test agreement -- --nocapture

# The scenarios in the simulator with uneven latencies, to find those that would fail now and then on a real API server.
jitter:
	for seed in $$(seq $${RUNS:-100}); do \
	  JITTER=$$seed cargo test --locked --quiet --test simulated -- scenarios:: newest:: || { echo "JITTER=$$seed failed"; exit 1; }; \
	done

# The simulation under faults, on many more seeds than `make test-all` runs.
soak:
	SEEDS=$${SEEDS:-0..100000} cargo test --locked --profile soak --test simulated faults -- --nocapture

# Shows that the simulation finds bugs that are put into a copy of the code.
planted-bugs:
	scripts/planted-bugs

# Against the cluster in KUBECONFIG. docs/internals/testing.md says what it needs.
e2e:
	$(WITH_TOOLS) cargo test --locked --test e2e

# The same, with an image of Spark and its spark-submit.
spark:
	$(WITH_TOOLS) cargo test --locked --test e2e spark:: -- --ignored --nocapture --test-threads=1

# Other projects' real operators, in the sandbox and then on real nodes. docs/internals/testing.md says what they need.
frameworks: frameworks-sandbox frameworks-nodes

frameworks-sandbox:
	export KUBERNETES_VERSION=1.37 && $(WITH_FRAMEWORKS) cargo test --locked --test sandbox frameworks:: -- --ignored

frameworks-nodes:
	$(WITH_FRAMEWORKS) cargo test --locked --test e2e frameworks:: -- --ignored --nocapture --test-threads=1

bench: tools
	cargo bench --locked --bench cluster --bench core --bench gangs --bench history --bench pages --bench preemption --bench reservations --bench routing --bench takeover --bench tenants

# TRACES is a folder of them: see docs/reference/replay.md.
bench-traces:
	TRACES=$(TRACES) cargo bench --locked --bench traces

# Beside Hadoop, which needs Java 17 and Maven.
bench-hadoop:
	cargo bench --locked --bench core -- hadoop
	cargo bench --locked --bench quality

crds:
	cargo run --locked --quiet -- crds --output-dir crds
	cargo run --locked --quiet -- crds > charts/bobbin/files/crds.yaml
	REWRITE=1 cargo test --locked --quiet --test reference
