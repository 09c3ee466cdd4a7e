version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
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
    depguard:
      rules:
        # The folders of server/internal have an order, and each imports only earlier ones.
        # So each rule denies one folder to all that come before it.
        site:
          files: ["**/server/internal/{problem,secret}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/site, desc: it comes later in docs/contributing/architecture.md}]
        resource:
          files: ["**/server/internal/{problem,secret,site}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/resource, desc: it comes later in docs/contributing/architecture.md}]
        compile:
          files: ["**/server/internal/{problem,secret,site,resource}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/compile, desc: it comes later in docs/contributing/architecture.md}]
        authoring:
          files: ["**/server/internal/{problem,secret,site,resource,compile}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/authoring, desc: it comes later in docs/contributing/architecture.md}]
        node:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/node, desc: it comes later in docs/contributing/architecture.md}]
        store:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring,node}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/store, desc: it comes later in docs/contributing/architecture.md}]
        revision:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring,node,store}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/revision, desc: it comes later in docs/contributing/architecture.md}]
        ledger:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring,node,store,revision}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/ledger, desc: it comes later in docs/contributing/architecture.md}]
        policy:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring,node,store,revision,ledger}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/policy, desc: it comes later in docs/contributing/architecture.md}]
        rollout:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring,node,store,revision,ledger,policy}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/rollout, desc: it comes later in docs/contributing/architecture.md}]
        serve:
          files: ["**/server/internal/{problem,secret,site,resource,compile,authoring,node,store,revision,ledger,policy,rollout}/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server/internal/serve, desc: it comes later in docs/contributing/architecture.md}]
        programs:
          files: ["${config-path}/{cli,executor,internal}/**"]
          deny: [{pkg: suil.dev/suil/server/internal, desc: suilctl and the executor reach the server only through its protocols}]
        console:
          files: ["**/server/console/**", "!$test"]
          deny: [{pkg: suil.dev/suil/server, desc: "the console is a client of suil.v1, like any other"}]
        # The console, and the clients of the executor, read the statuses that they are sent.
        statuses:
          files: ["${config-path}/server/**", "!**/serve/api/**", "!**/server/console/**", "!**/node/{execclient,transport}/**", "!$test"]
          deny:
            - {pkg: google.golang.org/grpc/codes, desc: "return a fault.Code, which package api turns into a status"}
            - {pkg: google.golang.org/grpc/status, desc: "return a fault.Code, which package api turns into a status"}
        testkit:
          files: ["!$test", "!**/testkit/**", "!${config-path}/test/**"]
          deny:
            - {pkg: suil.dev/suil/internal/testkit, desc: it is for tests}
            - {pkg: suil.dev/suil/server/internal/testkit, desc: it is for tests}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # These methods are documented once, in the interface that they implement.
      - path: server/internal/store/internal/kv/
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
