package conformance

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/task/model"
)

// The plugin checks and the command's tests cover each optimizer's defaults. These are settings at the ends of their ranges.
var (
	// A clip, a graft or a trust region bounds these optimizers' steps, however singular their matrices.
	bounded = []string{
		"kfac:damping=1e-300", "kfac:damping=1e-12,decay=0,inverse_every=1",
		"ekfac:damping=1e-300", "ekfac:decay=0,inverse_every=1",
		"shampoo:eps=1e-300,inverse_every=1", "soap:basis_every=1", "ppm:fsd=0,wsd=0",
		"kl-shampoo:basis_every=1,beta2=0,eps=1e-36", "psgd-kron:damping=1e-18,fit_lr=0.9,max_skew=100", "normuon:beta2=0",
	}
	// These turn a safeguard off, so that rounding noise may make them diverge. A zero gradient has none.
	unguarded = []string{
		"adam:eps=1e-36", "rmsprop:eps=1e-36", "adagrad:eps=1e-36", "schedule-free-adamw:eps=1e-36", "soap:eps=1e-36",
		"nadamw:eps=1e-36,cautious=true", "ademamix:eps=1e-36,beta1=0,ramp_share=1", "prodigy:eps=1e-36,d0=1e-12", "mars:eps=1e-36", "scion:hyperball=true",
		"apo-precond:meta_eps=1e-36,fsd=0,wsd=0,interval=1", "apo-lr:fsd=0,wsd=0,base=adam",
		"hessian-free:damping=0", "natural-gradient:damping=0",
		"moreau:inner=bb,iters=5,weight=ibp,gamma=0", "m-adam:gamma=0",
		"lbfgs:min_curvature=0", "lbfgs:min_curvature=0,line_search=none",
	}
)

func TestAZeroGradientMovesNothingAtAnySetting(t *testing.T) {
	n := network{widths: []int{3, 4, 2}, tanh: true, loss: model.MSE}.drawn(4, 1)
	clear(n.theta)
	for _, y := range n.targets[0] {
		clear(y)
	}
	for _, optimizer := range slices.Concat(bounded, unguarded) {
		t.Run(optimizer, func(t *testing.T) {
			t.Parallel()
			if got := advance(t, start(t, optimizer, n.config(1)), 12); !slices.Equal(got, n.theta) {
				t.Errorf("the weights are %v", got)
			}
		})
	}
}

func TestAnEpsilonThatFloat32WouldLoseIsRefused(t *testing.T) {
	for _, optimizer := range bundled() {
		for _, h := range optimizer.Hyperparameters {
			// Shampoo adds its ε to eigenvalues, under a floor of its own.
			if strings.HasSuffix(h.Name, "eps") && optimizer.Name != "shampoo" {
				if _, err := optimizer.Resolve(map[string]string{h.Name: "1e-40"}); err == nil {
					t.Errorf("%s takes %s=1e-40", optimizer.Name, h.Name)
				}
			}
		}
	}
}

// Two examples give factors of rank two, in a layer 24 wide.
func TestLowRankFactorsAndTinyDampingGiveNoNaN(t *testing.T) {
	n := network{widths: []int{3, 24, 2}, tanh: true, loss: model.MSE}.drawn(2, 1)
	for _, optimizer := range bounded {
		t.Run(optimizer, func(t *testing.T) {
			t.Parallel()
			if size := floats.Norm(advance(t, start(t, optimizer, n.config(1)), 25), 2); !(size < math.Inf(1)) {
				t.Errorf("the weights' norm is %v", size)
			}
		})
	}
}
