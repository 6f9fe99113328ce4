VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)),0.2.0)

# Released files name no folder of this machine. The flag costs one more build of the grammars.
release package: TRIM = -trimpath
# Its arguments are flags for go, flags for the linker, and a folder below bin/.
BUILD = go build $(1) -o bin/$(3) -ldflags '-s -w -X main.version=$(VERSION) $(2)' ./cmd/patchpal-lsp
STATIC = -extldflags -static
CROSS = CGO_ENABLED=1 CC=$(1)-gcc CXX=$(1)-g++ CGO_CFLAGS='-O2 -w' CGO_CXXFLAGS='-O2 -w'
WINDOWS = GOOS=windows GOARCH=amd64 $(call CROSS,x86_64-w64-mingw32)
ARM = GOOS=linux GOARCH=arm64 $(call CROSS,aarch64-linux-gnu)
HAS_MINGW = $(shell command -v x86_64-w64-mingw32-g++)
HAS_ARM = $(shell command -v aarch64-linux-gnu-g++)
NODE_MODULES = editors/vscode/node_modules/.package-lock.json

.PHONY: build test lint vsix windows arm package release

build:
	$(call BUILD,$(TRIM),$(if $(filter Windows_NT,$(OS)),$(STATIC)))

test:
	go test -race ./...

# golangci-lint finds cached results by content, yet they hold absolute paths. Those of another
# checkout make it look for nolint comments there, so each place gets a cache of its own.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/lint/$(firstword $(shell pwd -P | cksum))
lint: $(NODE_MODULES)
	golangci-lint run ./...
	luacheck --quiet editors/nvim tests/nvim
	cd editors/vscode && npm run --silent lint && npm run --silent typecheck

# Given dist/*.vsix, "code --install-extension" installs only the first file, which would be the oldest version.
vsix: build $(NODE_MODULES)
	rm -f dist/*.vsix
	.ci/package $(VERSION) vsix

windows:
	$(WINDOWS) $(call BUILD,-trimpath,$(STATIC))

# The tests are built for this machine, and drive the Arm server under qemu.
arm:
	$(ARM) $(call BUILD,-trimpath,,arm64/)
	PATCHPAL_BINARY=$(CURDIR)/.ci/qemu-arm64 go test $(TRIM) -count=1 ./tests -run TheBuiltServerDoesTheMainJob

package: build $(NODE_MODULES)
	rm -rf dist
	.ci/package $(VERSION) archive vsix

release: package $(if $(HAS_MINGW),windows) $(if $(HAS_ARM),arm)
	$(if $(HAS_MINGW),$(WINDOWS) .ci/package $(VERSION) archive vsix,@echo "No mingw-w64, so nothing for Windows.")
	$(if $(HAS_ARM),$(ARM) BIN=bin/arm64 .ci/package $(VERSION) archive vsix,@echo "No aarch64-linux-gnu-g++, so nothing for Arm.")
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) patchpal-* >SHA256SUMS

$(NODE_MODULES): editors/vscode/package-lock.json
	cd editors/vscode && npm ci --no-audit --no-fund --loglevel=error
