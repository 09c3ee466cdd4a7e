# make            bin/suilctl and bin/suild, each carrying the executors
# make install    those, with man pages and completions, under PREFIX; make uninstall removes them
# make dist       archives, .deb and .rpm packages and their checksums, in dist/
# make demo       converge throwaway nodes on loopback; needs only Go
# make demo-ui    the web console, with a busy fleet of such nodes
# make test       every test; as root on Debian, the host tests too
# make test-matrix  the host tests, on each Debian release in SUITES
# make race       the tests of concurrent code, and one fleet run, under the race detector
# make fuzz       run every fuzz target, each for FUZZTIME
# make check-api  compare proto/ with the last release
# make lab        boot lab hosts, apply data/ to them, and open a shell beside them
# make bench      time Suil and its peers on lab hosts
# make bench-scale  measure a fleet of 10,000 nodes; CASE and SCALEFLAGS select a smaller run
# make lint       golangci-lint, go vet and buf; oxlint and tsc for the console's script, which need Node.js
# make generate   gen/ and the generated reference pages

export CGO_ENABLED ?= 0
GOFLAGS += -trimpath
export GOFLAGS
# The property tests draw the same cases in every run. 0 draws new ones.
export RAPID_SEED ?= 1

FUZZTIME ?= 1m
SUITES   ?= bullseye bookworm trixie forky

BIN     := bin
ARCHES  := amd64 arm64
PAYLOAD := server/internal/node/transport/payload
# Tools are pinned in modules of their own, and built for this machine whatever GOOS says.
TOOLS   := $(CURDIR)/.cache/tools
TOOL     = GOOS= GOARCH= GOBIN="$(TOOLS)" go -C tools/$(1) install -gcflags 'all=$(TOOL_$(1)) -dwarf=false' -ldflags '-s -w' tool
# These two run for a moment, so optimising them costs more time than it saves.
TOOL_buf  := -N -l
TOOL_nfpm := -N -l

PREFIX     ?= /usr/local
VERSION    := $(shell packaging/version.sh)
PLATFORMS  := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FORMATS    := tar.gz deb rpm
MAINTAINER := Suil
# PROGRAMS builds suilctl and suild into a folder.
PROGRAMS    = go build -tags executors -ldflags '-s -w -X suil.dev/suil/internal/version.stamp=$(VERSION)' \
	-o "$(1)/" ./cli/cmd/suilctl ./server/cmd/suild

.PHONY: build install uninstall dist executors demo demo-ui test test-matrix test-packages race fuzz check-api lab bench bench-scale lint generate clean FORCE
.DELETE_ON_ERROR:

build: executors
	$(call PROGRAMS,$(BIN))

# sudo often has no Go on its PATH, and then this installs what make has built.
install: $(if $(shell command -v go),build)
	packaging/install.sh "$(DESTDIR)$(PREFIX)" "$(BIN)"

uninstall:
	packaging/install.sh --undo "$(DESTDIR)$(PREFIX)"

dist: executors
	$(call TOOL,nfpm)
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		$(call PROGRAMS,.cache/$$platform); \
		PATH="$(TOOLS):$$PATH" VERSION="$(VERSION)" MAINTAINER="$(MAINTAINER)" packaging/pack.sh .cache/$$platform $(FORMATS); \
	done
	cd dist && sha256sum suil* >SHA256SUMS

executors: $(foreach packed,gz zst,$(ARCHES:%=$(PAYLOAD)/suil-executor-%.$(packed)))

# Pushing the executor is the main cost of a run, so it is built for size: the tags drop
# gRPC's tracing and a second HTTP/2, -l turns inlining off, and -funcalign packs the code closer.
# With no commit and no build id in it, the same sources give the same file, which is then not compressed again.
$(ARCHES:%=.cache/suil-executor-%): .cache/suil-executor-%: FORCE
	CGO_ENABLED=0 GOOS=linux GOARCH=$* go build -buildvcs=false -tags grpcnotrace,nethttpomithttp2 -gcflags all=-l -ldflags '-s -w -funcalign=8 -buildid=' \
		-o $@.new ./executor/cmd/suil-executor
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(PAYLOAD)/%.gz: .cache/%
	gzip -9 -n <$< >$@

# A window of 1 MB costs 1% in size, and saves a node a fifth of the time to unpack it.
# Without zstd the file is empty, and dated so that the next build tries again.
$(PAYLOAD)/%.zst: .cache/%
	$(if $(shell command -v zstd),zstd -q -19 --zstd=wlog=20 <$< >$@,@echo 'zstd is missing, so every node will get the larger gzip.'; : >$@; touch -t 200001010000 $@)

# go run fails after Ctrl-C, however the program ends.
demo demo-ui:
	@go build -o .cache/$@ ./test/cmd/$@
	@.cache/$@

# Many tests mostly wait, so more of them run at once than there are processors. make lint runs go vet.
test: test-packages
	go test -vet=off -p 4 -parallel 6 -timeout 30m $(TESTFLAGS) ./...
	@go run ./test/cmd/lab -check || { echo 'The host tests were SKIPPED, for that reason.'; [ -z "$$CI" ]; }

# A release that fails does not stop the others.
test-matrix: test-packages
	@go run ./test/cmd/lab -check
	@failed=; for suite in $(SUITES); do \
		echo "== $$suite"; \
		SUIL_LAB_SUITE=$$suite go test -vet=off -count 1 -parallel 6 -timeout 30m $(TESTFLAGS) ./test || failed="$$failed $$suite"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

test-packages:
	@test/install-packages.sh

# The detector needs cgo. -exec turns it off again for what the tests build, so they reuse the cache of make test.
# -cpu 1 avoids a crash of Go's runtime (golang/go#78156): the timers of a synctest bubble share
# one context of the detector, which breaks if two threads run them at once.
race: test-packages
	packages=$$(.ci/race-packages) && CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 \
		go test -vet=off -race -short -cpu 1 -p 4 -parallel 4 -timeout 20m -exec 'env CGO_ENABLED=0' $(TESTFLAGS) $$packages

# go test fuzzes one target at a time. A target that fails does not stop the others.
fuzz:
	@targets=$$(grep -rEo --include='*_test.go' --exclude-dir='.?*' '^func Fuzz[[:alnum:]_]*' * | sed 's/:func /:/' | sort); \
	[ -n "$$targets" ] || { echo 'No fuzz target was found.' >&2; exit 1; }; \
	failed=; for target in $$targets; do \
		echo "== $$target"; \
		go test "./$${target%/*}" -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime "$(FUZZTIME)" || failed="$$failed $$target"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

check-api:
	$(call TOOL,buf)
	PATH="$(TOOLS):$$PATH" .ci/check-api

lab: build test-packages
	go run ./test/cmd/lab -n 4 sh -c 'export PATH="$$PWD/bin:$$PATH" SUIL_SITE="$$PWD" SUIL_AGE_KEY_FILE="$$SUIL_STATE.key"; \
		suilctl secret keygen >/dev/null && test/make-example-secrets.sh && suilctl apply --yes && if [ -t 0 ]; then echo "Try suilctl plan, or ssh -F \$$SUIL_SSH_CONFIG h1. Leave this shell to remove the hosts."; \
		"$${SHELL:-sh}" || true; fi'

bench: build test-packages
	go run ./test/cmd/bench $(BENCHFLAGS) "$(BIN)/suilctl"

bench-scale: test-packages
	go test ./test/scale -run '^$$' -bench '$(or $(CASE),.)' -benchtime 1x -timeout 0 $(SCALEFLAGS)

lint:
	$(call TOOL,lint)
	$(call TOOL,buf)
	go vet ./...
	"$(TOOLS)"/golangci-lint run
	"$(TOOLS)"/buf lint
	"$(TOOLS)"/buf format --diff --exit-code
	tools/script/check

generate:
	$(call TOOL,buf)
	PATH="$(TOOLS):$$PATH" "$(TOOLS)"/buf generate
	go generate ./...

clean:
	rm -rf bin dist .cache $(PAYLOAD)/*.gz $(PAYLOAD)/*.zst
