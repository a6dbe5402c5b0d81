GO ?= go
GOLANGCI_LINT ?= golangci-lint
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
LDFLAGS = -X main.version=$(VERSION)
MODULES = $(dir $(wildcard go.mod */go.mod))
PLATFORMS = linux/amd64 linux/arm64 darwin/arm64

# The MPI library is loaded at run time, so no build needs a C compiler.
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)'

.PHONY: build test test-race lint generate install dist clean

build:
	$(BUILD) -o tsmpi ./cmd/tsmpi

# The launchers' tests come last and alone, since MPI crawls on busy cores.
test:
	$(GO) test $(TESTFLAGS) $$($(GO) list ./... | grep -v /cmd/)
	$(GO) test $(TESTFLAGS) ./cmd/...
	@command -v mpirun >/dev/null || \
		echo "The MPI tests were skipped. To run them: sudo apt-get install openmpi-bin mpich"

# The tests that start threads. The race detector needs a C compiler.
test-race:
	CGO_ENABLED=1 $(GO) test -race $(TESTFLAGS) ./mpi ./internal/command ./internal/points
	CGO_ENABLED=1 $(GO) test -race $(TESTFLAGS) -run 'Thread|Share|Team|Dividing' ./simd/linalg ./tt/sweep ./solver ./solver/internal/adam ./cmd/tsmpi

# The peers in bench/ are reached through cgo. Its output names source files, so with -trimpath the
# build cache could hand the linter those of another checkout.
lint:
	for module in $(MODULES); do \
		(cd $$module && { [ $$module != bench/ ] || export CGO_ENABLED=1 GOFLAGS="$$($(GO) env GOFLAGS) -trimpath=false"; } && \
			$(GO) vet ./... && $(GOLANGCI_LINT) run ./...) || exit; \
	done

generate:
	for module in $(MODULES); do (cd $$module && $(GO) generate ./...) || exit; done

# Installs into PREFIX/bin if PREFIX is given, or else where `go install` does.
install:
	$(if $(PREFIX),GOBIN='$(abspath $(PREFIX))/bin') CGO_ENABLED=0 \
		$(GO) install -trimpath -ldflags '$(LDFLAGS)' ./cmd/tsmpi

dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=tsmpi-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/tsmpi ./cmd/tsmpi && \
		cp -R README.md LICENSE docs jobs dist/$$name && \
		tar -C dist --exclude '*.go' -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit; \
	done

clean:
	rm -rf tsmpi dist bench/bench

# The interpreters that have JAX and Dedalus, and the tables to measure (all if empty).
JAX_PYTHON ?= python3
DEDALUS_PYTHON ?=
SECTIONS ?=

.PHONY: test-python test-many test-memory test-avx512 test-arm64 test-mpis test-slurm bench

# PYTHON_ENV names an environment that has the tools already. Otherwise micromamba makes one.
test-python:
	GO='$(GO)' tools/test-python $(PYTHON_ENV)

# Far more processes than cores, and than some of the solves have components.
test-many:
	$(GO) test $(TESTFLAGS) -run OnAnyProcesses ./cmd/tsmpi -processes 64

# Each of eight processes needs under a third of the memory of one, on a job that takes minutes.
test-memory:
	$(GO) test $(TESTFLAGS) -run DividedTrains ./cmd/tsmpi -large

# EMULATE=1 takes the emulator even where the processor has AVX-512.
test-avx512:
	GO='$(GO)' tools/test-avx512 ./simd ./fft

# Runs under qemu-user, which takes the C library from Debian's libc6-arm64-cross. All of tt/sweep
# takes minutes there, so it runs only the tests that are most sensitive to rounding.
ARM64 = CGO_ENABLED=0 GOARCH=arm64 $(GO)
QEMU = qemu-aarch64 -L /usr/aarch64-linux-gnu
test-arm64:
	$(ARM64) test -exec '$(QEMU)' $(TESTFLAGS) ./simd/... ./tt
	$(ARM64) test -exec '$(QEMU)' $(TESTFLAGS) -run 'Graded|Contrast|HardOperators/log-normal' ./tt/sweep
	out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT && \
		$(ARM64) run -exec '$(QEMU)' ./cmd/tsmpi cmd/tsmpi/testdata/jobs/torsion.toml --out "$$out"

# MPIS lists more installations, as in MPIS=/opt/openmpi-5:/opt/mvapich. Open MPI 5 keeps to
# loopback only where there is no other interface, hence the network namespace, which needs root.
test-mpis:
	TSMPI_TEST_MPI='$(MPIS)' unshare --net sh -c 'ip link set lo up && \
		$(GO) test -p 1 $(TESTFLAGS) -run "RealMPI|SignalsToTheLauncher|SweepResumes" ./mpi/libmpi ./cmd/tsmpi'

test-slurm: build
	tools/test-slurm

bench: build
	$(GO) build -C bench -o bench .
	bench/bench -python '$(JAX_PYTHON)' -dedalus '$(DEDALUS_PYTHON)' $(SECTIONS)

.PHONY: accuracy

# Rewrites the table of docs/accuracy.md. CASES='torsion-20' only prints those rows.
accuracy:
	$(GO) run ./tools/accuracy $(CASES)

.PHONY: paper

# Rewrites the tables of docs/paper.md. TABLES='linear rank' reruns only those.
paper:
	$(GO) run ./tools/paper $(TABLES)
