.DEFAULT_GOAL := help
SHELL := bash
.SHELLFLAGS := -euo pipefail -c

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "%-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build ./kytop
	go build -o kytop .

test: ## Run every test with the race detector, against a real API server
	@assets=$$(.ci/envtest-assets); \
	if [[ -z $${KYVERNO_CLI:-} ]] && command -v micromamba >/dev/null; then KYVERNO_CLI=$$(.ci/tool kyverno-cli=1.17.1)/kyverno; fi; \
	KUBEBUILDER_ASSETS=$$assets KYVERNO_CLI=$${KYVERNO_CLI:-} go test -race -timeout 60m $(TESTFLAGS) ./...

lint: ## Check formatting, then run the compiler, go vet and golangci-lint
	@unformatted=$$(gofmt -l .); [[ -z $$unformatted ]] || { echo "run gofmt on: $$unformatted"; exit 1; }
	go build ./...
	go vet ./...
	@tools=$$(.ci/tool golangci-lint=2.12.2); "$$tools/golangci-lint" run

.PHONY: help build test lint
