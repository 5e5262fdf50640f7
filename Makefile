.DEFAULT_GOAL := help
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
# Sets the variables that name kube-apiserver, its etcd and a newer etcd, and fetches or builds those.
servers = KUBEBUILDER_ASSETS=$$(.ci/envtest-assets); KYTOP_NEW_ETCD=$$(go -C .ci/etcd tool -n go.etcd.io/etcd/server/v3); export KUBEBUILDER_ASSETS KYTOP_NEW_ETCD

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "%-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build ./kytop
	go build -o kytop .

# The race detector takes ten times the CPU, so it is kept for what runs at once: the dashboard and the feeds.
# The end-to-end tests of faults use it too. It is compiled first, or they and the others would each do that.
raced = ./tui ./kube ./kube/internal/api ./kube/internal/collect ./kube/internal/feed ./kube/internal/journal
# These only draw frames or try each key in turn.
unraced = TestGoldenFrames|TestNoKeyWritesOrIsLeftWaitingWhenReadOnly
test: ## Run every test, many against a real API server
	@$(servers); \
	if [[ -z $${KYVERNO_CLI:-} ]] && command -v micromamba >/dev/null; then KYVERNO_CLI=$$(.ci/tool kyverno-cli=1.17.1)/kyverno; fi; \
	export KYVERNO_CLI KYTOP_RACE=1 GOGC=$${GOGC:-300}; \
	go build -race ./cmd; \
	test="go test -vet=off -timeout 30m -parallel 8 $(TESTFLAGS)"; \
	{ $$test -race -skip '$(unraced)' $(raced) && $$test -run '$(unraced)' ./tui; } & racing=$$!; \
	$$test $$(go list ./... | grep -vxFf <(go list $(raced))) || failed=1; \
	wait $$racing && [[ -z $${failed:-} ]]

lint: ## Check formatting, then run the compiler, go vet, golangci-lint and the check of the Go API
	@unformatted=$$(gofmt -l .); [[ -z $$unformatted ]] || { echo "run gofmt on: $$unformatted"; exit 1; }
	go build ./...
	go vet ./...
	@tools=$$(.ci/tool golangci-lint=2.12.2); "$$tools/golangci-lint" run
	.ci/check-api

release-check: ## Check the release configuration
	@tools=$$(.ci/tool goreleaser=2.11.2); "$$tools/goreleaser" check

snapshot: ## Build every archive and package into dist, publishing nothing
	@tools=$$(.ci/tool goreleaser=2.11.2); "$$tools/goreleaser" release --snapshot --clean --timeout 60m

generate: ## Rewrite the golden frames and the generated tables in docs
	go test ./cmd ./tui ./kube/internal/release -run 'Generated|Golden' -update

picture: build ## Redraw the README's picture from the demo
	go run ./cmd/internal/screenshot -wait 27s ./kytop > docs/overview.svg

bench: build ## Measure kytop, its last release, the raw read and k9s on 50,000 generated reports (Linux)
	@$(servers); tools=$$(.ci/tool k9s=0.50.18); last=$$(.ci/last-release); \
	go run ./cmd/internal/bench -kytop "$$PWD/kytop" -last-release "$$last" -k9s "$$tools/k9s" $(BENCHFLAGS)

soak: ## Run the dashboard under churn for ten minutes, and fail if it grows (Linux)
	@$(servers); go run ./cmd/internal/bench -soak 10m

fuzz: ## Fuzz each parser for FUZZTIME, by default 20s
	@grep -rHo '^func Fuzz\w*' --include '*_test.go' . | while IFS=: read -r file target; do \
	  go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$${target#func }$$" -fuzztime $(or $(FUZZTIME),20s); done

.PHONY: help build test lint release-check snapshot generate picture bench soak fuzz
