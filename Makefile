VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)),0.1.0)

# Released files name no folder of this machine. The flag costs one more build of the grammars.
release: TRIM = -trimpath
BUILD = go build $(1) -o bin/ -ldflags '-s -w -X main.version=$(VERSION) $(2)' ./cmd/patchpal-lsp
MINGW = x86_64-w64-mingw32
WINDOWS = GOOS=windows GOARCH=amd64 CGO_ENABLED=1 CC=$(MINGW)-gcc CXX=$(MINGW)-g++ CGO_CFLAGS='-O2 -w' CGO_CXXFLAGS='-O2 -w'
HAS_MINGW = $(shell command -v $(MINGW)-g++)
NODE_MODULES = editors/vscode/node_modules/.package-lock.json

.PHONY: build test lint vsix windows release

build:
	$(call BUILD,$(TRIM))

test:
	go test -race ./...

# golangci-lint finds cached results by content, yet they hold absolute paths. Those of another
# checkout make it look for nolint comments there, so each place gets a cache of its own.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/lint/$(firstword $(shell pwd -P | cksum))
lint: $(NODE_MODULES)
	golangci-lint run ./...
	luacheck --quiet editors/nvim tests/nvim
	cd editors/vscode && npm run --silent lint && npm run --silent typecheck

vsix: build $(NODE_MODULES)
	.ci/package $(VERSION) vsix

windows:
	$(WINDOWS) $(call BUILD,-trimpath,-extldflags -static)

release: build $(if $(HAS_MINGW),windows) $(NODE_MODULES)
	rm -rf dist
	.ci/package $(VERSION) archive vsix
	$(if $(HAS_MINGW),$(WINDOWS) .ci/package $(VERSION) archive vsix,@echo "No mingw-w64, so nothing for Windows.")
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) patchpal-* >SHA256SUMS

$(NODE_MODULES): editors/vscode/package-lock.json
	cd editors/vscode && npm ci --no-audit --no-fund --loglevel=error
