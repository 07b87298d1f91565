package kernel

import (
	"slices"
	"testing"
	"time"
)

func TestSerialFallbackFollowsAStallOrManySlowOffers(t *testing.T) {
	var s serialFallback
	s.noteWait(stallTime / 2)
	for i := range 100 {
		s.noteOffer(time.Duration(i%4/3) * distantTime)
	}
	if !s.until.IsZero() {
		t.Error("a short wait, or a few slow offers, started the fallback")
	}
	for i := range 100 {
		s.noteOffer(time.Duration(i%2) * distantTime)
	}
	if s.until.IsZero() {
		t.Error("many slow offers did not start the fallback")
	}
	s = serialFallback{}
	if s.noteWait(time.Hour); !s.isOn() {
		t.Error("a stall did not start the fallback")
	}
	if s.until = time.Now().Add(-time.Second); s.isOn() {
		t.Error("the fallback outlasted its time")
	}
}

func TestSerialFallbackKeepsAJobsShares(t *testing.T) {
	pool := newPool(t, 2)
	pool.serialFallback.noteWait(time.Hour)
	var order []int
	pool.RunSized(jobFunc(func(worker, _ int) {
		if pool.helpers[0].state.Load() == idle {
			order = append(order, worker)
		}
	}), briefCost-1)
	if !slices.Equal(order, []int{0, 1}) {
		t.Errorf("shares %v ran while the helper was idle, want both", order)
	}
}

func TestSerialFallbackChangesNoProduct(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random, together, alone := newRandom(), eagerPool(t, 3), eagerPool(t, 3)
		alone.serialFallback.noteWait(time.Hour)
		for _, s := range testShapes(random) {
			a, b := newFenced(random, s.k, s.m, byRows).Matrix, newFenced(random, s.k, s.n, byRows).Matrix
			x, w := newFenced(random, s.m, s.k, byRows).Matrix, newFenced(random, s.n, s.k, byRows).Matrix
			for name, product := range map[string]struct {
				cols int
				run  func(p *Pool, c Matrix)
			}{
				"SumOuter": {s.n + 1, func(p *Pool, c Matrix) { p.SumOuter(a, b, c) }},
				"aᵀb":      {s.n, func(p *Pool, c Matrix) { p.Gemm(1, a.T(), b, 0.5, c) }},
				"xwᵀ":      {s.n, func(p *Pool, c Matrix) { p.Gemm(1, x, w.T(), 0, c) }},
				"Syrk":     {s.m, func(p *Pool, c Matrix) { p.Syrk(1, x, 0, c) }},
			} {
				want := newFenced(random, s.m, product.cols, byRows)
				got := want.clone()
				product.run(together, want.Matrix)
				if product.run(alone, got.Matrix); !sameBits(got.Data, want.Data) {
					t.Errorf("%s of %v has other bits", name, s)
				}
			}
		}
	})
}
