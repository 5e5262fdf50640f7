version: "2"
run:
  timeout: 20m
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, nolintlint, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path: '_test\.go$|^demo/|kube/internal/harmless/|kube/internal/api/guard\.go$', text: DryRunAll}
      - {linters: [forbidigo], path: 'kube/internal/(collect|state)/', text: BasisOf}
      # Released names that are deprecated still have to work.
      - {linters: [staticcheck], path: '_test\.go$', text: SA1019}
  settings:
    forbidigo:
      forbid:
        - {pattern: 'DryRunAll', msg: dry runs are sent by package harmless}
        - {pattern: 'BasisOf', msg: only package collect may write to a snapshot}
    staticcheck:
      # Errors are sentences for the user, and some begin with the name Kyverno.
      checks: [all, -ST1005]
    depguard:
      # Imports run one way: cmd -> tui -> views -> kube/fleet -> kube/doctor -> kube | kube/unstable -> collect | planner | apply | ask -> generated -> scan -> evaluate | forecast | rewrite -> convert | replay -> harmless -> state -> preview -> reach -> topics -> kube/plan.
      rules:
        only-cmd-knows-the-demo:
          files: ["!**/cmd/**", "!**/kube/internal/fixture/*.go", "!$test"]
          deny: [{pkg: github.com/kytop/kytop/demo}]
        tui:
          files: ["**/tui/*.go"]
          deny: [{pkg: github.com/kytop/kytop/cmd}]
        views:
          files: ["**/views/*.go"]
          deny: [{pkg: github.com/kytop/kytop/cmd}, {pkg: github.com/kytop/kytop/tui}, {pkg: os$, desc: views do no I/O}, {pkg: net, desc: views do no I/O}]
        kube:
          # The fixture and the tests that use it come in from the top.
          files: ["**/kube/*.go", "**/kube/**/*.go", "!**/kube/internal/fixture/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/cmd}
            - {pkg: github.com/kytop/kytop/tui}
            - {pkg: github.com/kytop/kytop/views}
            - {pkg: github.com/kytop/kytop/theme}
            - {pkg: github.com/kytop/kytop/kube/fleet}
            - {pkg: charm.land, desc: nothing under kube draws}
            - {pkg: github.com/charmbracelet, desc: nothing under kube draws}
        only-the-fleet-knows-the-doctor:
          files: ["**/kube/*.go", "**/kube/**/*.go", "!**/kube/fleet/*.go", "!**/kube/internal/fixture/*.go", "!$test"]
          deny: [{pkg: github.com/kytop/kytop/kube/doctor}]
        collect:
          files: ["**/kube/internal/collect/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube$}
            - {pkg: github.com/kytop/kytop/kube/internal/planner}
            - {pkg: github.com/kytop/kytop/kube/internal/apply}
        planner:
          files: ["**/kube/internal/planner/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube$}
            - {pkg: github.com/kytop/kytop/kube/internal/collect}
            - {pkg: github.com/kytop/kytop/kube/internal/apply}
        apply:
          files: ["**/kube/internal/apply/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube$}
            - {pkg: github.com/kytop/kytop/kube/internal/collect}
            - {pkg: github.com/kytop/kytop/kube/internal/planner}
        ask:
          files: ["**/kube/internal/ask/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube$}
            - {pkg: github.com/kytop/kytop/kube/internal/collect}
            - {pkg: github.com/kytop/kytop/kube/internal/planner}
            - {pkg: github.com/kytop/kytop/kube/internal/apply}
        only-kube-knows-ask:
          files: ["**/kube/*/*.go", "**/kube/internal/*/*.go", "!$test"]
          deny: [{pkg: github.com/kytop/kytop/kube/internal/ask}]
        below-the-three:
          files: ["**/kube/*/*.go", "**/kube/internal/*/*.go", "!**/kube/internal/{collect,planner,apply,fixture}/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube/internal/collect}
            - {pkg: github.com/kytop/kytop/kube/internal/planner}
            - {pkg: github.com/kytop/kytop/kube/internal/apply}
        only-the-four-know-the-middle:
          files: ["**/kube/*/*.go", "**/kube/internal/*/*.go", "!**/kube/internal/{collect,planner,apply,ask,evaluate,fixture,replay,rewrite,scan}/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube/internal/convert}
            - {pkg: github.com/kytop/kytop/kube/internal/forecast}
            - {pkg: github.com/kytop/kytop/kube/internal/replay}
            - {pkg: github.com/kytop/kytop/kube/internal/harmless}
        middle:
          files: ["**/kube/internal/{convert,evaluate,forecast,generated,replay,rewrite,scan,harmless}/*.go", "!$test"]
          deny: [{pkg: github.com/kytop/kytop/kube$}]
        convert:
          files: ["**/kube/internal/convert/*.go", "!$test"]
          deny:
            - {pkg: context, desc: convert does no I/O}
            - {pkg: net$, desc: convert does no I/O}
            - {pkg: net/http, desc: convert does no I/O}
            - {pkg: os$, desc: convert does no I/O}
            - {pkg: github.com/kytop/kytop/kube/internal/feed, desc: convert does no I/O}
        evaluate:
          files: ["**/kube/internal/evaluate/*.go", "!$test"]
          deny:
            - {pkg: context, desc: evaluate does no I/O}
            - {pkg: net, desc: evaluate does no I/O}
            - {pkg: os$, desc: evaluate does no I/O}
        rewrite:
          files: ["**/kube/internal/rewrite/*.go", "!$test"]
          deny:
            - {pkg: context, desc: rewrite does no I/O}
            - {pkg: net, desc: rewrite does no I/O}
            - {pkg: os$, desc: rewrite does no I/O}
        preview:
          files: ["**/kube/internal/preview/*.go", "!$test"]
          deny:
            - {pkg: context, desc: preview does no I/O}
            - {pkg: github.com/kytop/kytop/kube/internal/feed, desc: preview does no I/O}
        state:
          files: ["**/kube/internal/state/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube$}
            - {pkg: context, desc: state does no I/O}
            - {pkg: net, desc: state does no I/O}
            - {pkg: os$, desc: state does no I/O}
        below-state:
          files: ["**/kube/*/*.go", "**/kube/internal/{api,background,cause,celtree,dryrun,evaluate,expr,feed,field,journal,latency,lists,manifest,match,notation,podspec,preview,reach,refused,release,secret,shape,stored,strict,uses}/*.go", "!**/kube/{doctor,fleet,unstable}/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube/internal/state}
        topics:
          files: ["**/kube/*/*.go", "!**/kube/{doctor,fleet}/*.go", "!$test"]
          deny:
            - {pkg: github.com/kytop/kytop/kube$}
            - {pkg: github.com/kytop/kytop/kube/internal/api, desc: topics are pure functions}
            - {pkg: github.com/kytop/kytop/kube/internal/feed, desc: topics are pure functions}
        leaves:
          files: ["**/theme/*.go", "**/demo/*.go", "**/kube/plan/*.go", "**/kube/words/*.go"]
          deny: [{pkg: github.com/kytop/kytop}]
formatters:
  enable: [gofmt]
