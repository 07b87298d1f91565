version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert]
  settings:
    errcheck:
      # A failed write to a terminal has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
