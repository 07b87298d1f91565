// Package plugins lists the optimizers that come with optzoo.
package plugins

import (
	"github.com/optzoo/optzoo/plugins/adagrad"
	"github.com/optzoo/optzoo/plugins/ademamix"
	apolr "github.com/optzoo/optzoo/plugins/apo-lr"
	apoprecond "github.com/optzoo/optzoo/plugins/apo-precond"
	"github.com/optzoo/optzoo/plugins/kfac"
	klshampoo "github.com/optzoo/optzoo/plugins/kl-shampoo"
	"github.com/optzoo/optzoo/plugins/lbfgs"
	"github.com/optzoo/optzoo/plugins/lion"
	"github.com/optzoo/optzoo/plugins/mars"
	"github.com/optzoo/optzoo/plugins/moreau"
	"github.com/optzoo/optzoo/plugins/muon"
	"github.com/optzoo/optzoo/plugins/prodigy"
	"github.com/optzoo/optzoo/plugins/proximal"
	"github.com/optzoo/optzoo/plugins/psgd"
	schedulefree "github.com/optzoo/optzoo/plugins/schedule-free"
	"github.com/optzoo/optzoo/plugins/scion"
	"github.com/optzoo/optzoo/plugins/sgd"
	"github.com/optzoo/optzoo/plugins/shampoo"
	"github.com/optzoo/optzoo/plugins/soap"
	"github.com/optzoo/optzoo/sdk"
)

// All returns the bundled plugins. One that is listed here gets the tests of package conformance.
func All() []sdk.Plugin {
	return []sdk.Plugin{
		sgd.Plugin,
		apolr.Plugin,
		apoprecond.Plugin,
		kfac.Plugin,
		shampoo.Plugin,
		moreau.Plugin,
		proximal.Plugin,
		soap.Plugin,
		muon.Plugin,
		schedulefree.Plugin,
		lion.Plugin,
		ademamix.Plugin,
		prodigy.Plugin,
		mars.Plugin,
		scion.Plugin,
		klshampoo.Plugin,
		psgd.Plugin,
		adagrad.Plugin,
		lbfgs.Plugin,
	}
}
