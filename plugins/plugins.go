// Package plugins lists the optimizers that come with optzoo.
package plugins

import (
	"github.com/optzoo/optzoo/plugins/sgd"
	"github.com/optzoo/optzoo/sdk"
)

// All returns the bundled plugins. One that is listed here gets every test of the table in this package.
func All() []sdk.Plugin {
	return []sdk.Plugin{sgd.Plugin}
}
