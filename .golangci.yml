version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errname
    - errorlint
    - exptostd
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # These methods are documented once, in the interface that they implement.
      - path: server/internal/store/records/
        linters: [revive]
        text: exported method Tx\.

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [suil.dev/suil]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
