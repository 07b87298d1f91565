// Package conformance holds the tests that run the bundled optimizers in the real
// host: against a PyTorch reference, against closed forms, and on every built-in model.
// The reference and its cases are in testdata/conformance, at the repository's root.
package conformance
