// Package python carries the part of the Python package that bench runs itself.
package python

import "embed"

// EngineFolder is where Engine has its files.
const EngineFolder = "optzoo/_engine"

// Engine holds the sources of the PyTorch engine's worker, so that it always fits the bench that starts it.
//
//go:embed optzoo/_engine/*.py
var Engine embed.FS
