package klshampoo

import "github.com/optzoo/optzoo/sdk"

// factor is L, with estimates of its eigenvectors P and eigenvalues l. Those of the right side are R, Q and r.
type factor struct{ moment, basis, values sdk.Tensor }

func newFactor(s *sdk.Setup, name string, side int, firstValue float64) factor {
	return factor{
		moment: s.Master(name, side, side),
		basis:  s.State(name+".basis", side, side).SetIdentity(),
		values: s.Master(name+".values", side, 1).Fill(firstValue),
	}
}

// start takes in the first gradient as it is, and sets P to the eigenvectors of L.
func (f factor) start(s *sdk.Step, beta float64, G sdk.Tensor) {
	s.Scope(func() {
		f.average(beta, G)
		// Negated, so that the largest eigenvalue comes first.
		_, vectors, ok := sdk.Eigh(f.moment.Times(-1).Eval())
		s.If(ok, func() { f.basis.Set(vectors) })
	})
}

// average does L ← βL + (1 − β)HHᵀ / n, for an H of n columns.
func (f factor) average(beta float64, H sdk.Tensor) {
	f.moment.Assign(f.moment.Times(beta).Plus(H.Gram().Times((1 - beta) / float64(H.Cols()))))
}

// learn takes in a whitened gradient H of n columns, with the diagonal of PᵀHHᵀP:
//
//	L ← βL + (1 − β)HHᵀ / n
//	l ← βl + (1 − β)·diagonal / n,  with l^(−1/2) held to at most L's side, taken between 10 and 4000
func (f factor) learn(beta float64, H, diagonal sdk.Tensor) {
	f.average(beta, H)
	l, most := f.values, float64(max(10, min(H.Rows(), 4000)))
	l.Assign(sdk.Max(l.Times(beta).Plus(diagonal.Times((1-beta)/float64(H.Cols()))), 1/(most*most)))
}

// refreshBasis takes one power iteration: P ← orthonormalize(LP).
func (f factor) refreshBasis(s *sdk.Step) {
	s.Scope(func() {
		ok := f.basis.SetOrthonormal(sdk.MatMul(f.moment, f.basis))
		s.If(ok.Not(), func() { s.Warn("a factor was not finite, so its last basis was kept") })
	})
}
