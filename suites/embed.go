// Package suites holds the built-in tasks and suites, as TOML in the format that users write.
package suites

import (
	"embed"
	"io/fs"
)

//go:embed *.toml
var suiteFiles embed.FS

//go:embed tasks/*.toml
var taskFiles embed.FS

// Boards has a folder NAME for each built-in suite that is a leaderboard, with its reference and its entries.
//
//go:embed leaderboard
var Boards embed.FS

// Suites has NAME.toml at its root for each built-in suite.
var Suites fs.FS = suiteFiles

// Tasks has NAME.toml at its root for each built-in task. Sub fails only on a malformed name.
var Tasks, _ = fs.Sub(taskFiles, "tasks")
