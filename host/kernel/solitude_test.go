package kernel

import (
	"slices"
	"testing"
	"time"
)

func TestSolitudeFollowsAStallOrManySlowOffers(t *testing.T) {
	var s solitude
	s.noteWait(stallTime / 2)
	for i := range 100 {
		s.noteOffer(time.Duration(i%4/3) * distantTime)
	}
	if !s.until.IsZero() {
		t.Error("a short wait, or a few slow offers, left the caller alone")
	}
	for i := range 100 {
		s.noteOffer(time.Duration(i%2) * distantTime)
	}
	if s.until.IsZero() {
		t.Error("many slow offers went unheeded")
	}
	s = solitude{}
	if s.noteWait(time.Hour); !s.lasts() {
		t.Error("a stall went unheeded")
	}
	if s.until = time.Now().Add(-time.Second); s.lasts() {
		t.Error("solitude outlasted its time")
	}
}

func TestABriefJobInSolitudeKeepsItsShares(t *testing.T) {
	pool := newPool(t, 2)
	pool.solitude.noteWait(time.Hour)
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

func TestSolitudeChangesNoProduct(t *testing.T) {
	random, together, alone := newRandom(), eagerPool(t, 3), eagerPool(t, 3)
	alone.solitude.noteWait(time.Hour)
	for _, s := range testShapes(random) {
		a, b := newFenced(random, s.k, s.m, byRows), newFenced(random, s.k, s.n, byRows)
		want := newFenced(random, s.m, s.n+1, byRows)
		got := want.clone()
		together.SumOuter(a.Matrix, b.Matrix, want.Matrix)
		alone.SumOuter(a.Matrix, b.Matrix, got.Matrix)
		if !sameBits(got.Data, want.Data) {
			t.Errorf("%v has other bits", s)
		}
	}
}
