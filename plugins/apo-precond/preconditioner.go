package apoprecond

import "github.com/optzoo/optzoo/sdk"

// preconditioner is one block of P. It is positive semi-definite, and starts as the identity.
type preconditioner interface {
	// addTo does x ← x + a·P(V).
	addTo(x sdk.Tensor, a float64, v sdk.Tensor) metaUpdate
}

// A metaUpdate takes meta-step number t, given E = ∂Q/∂P(V). It reuses the products that made P(V).
type metaUpdate func(t int, e sdk.Tensor)

func newPreconditioner(s *sdk.Setup, t tile, meta *metaOptimizer) preconditioner {
	out, in := t.Shape.Rows(), t.Shape.Cols()
	scales := meta.parameter(s, t.name+".S", out, in)
	scales.Fill(1)
	if t.vector {
		return diagonal{S: scales}
	}
	p := kronecker{
		S: scales,
		B: meta.parameter(s, t.name+".B", out, out),
		A: meta.parameter(s, t.name+".A", in, in),
	}
	p.B.SetIdentity()
	p.A.SetIdentity()
	return p
}

// diagonal preconditions a vector parameter:
//
//	P(V) = S² ⊙ V
//	∂S = 2 S ⊙ V ⊙ E
type diagonal struct{ S metaParameter }

func (p diagonal) addTo(x sdk.Tensor, a float64, V sdk.Tensor) metaUpdate {
	S := p.S.Tensor
	SV := V.Times(S).Eval()
	x.Assign(x.Plus(SV.Times(S).Times(a)))
	return func(t int, E sdk.Tensor) { p.S.descend(t, SV.Assign(SV.Times(E).Times(2))) }
}

// kronecker preconditions a matrix, out × in, by (A⊗B) diag(vec S)² (A⊗B)ᵀ, where B
// is out × out, A is in × in and S is out × in:
//
//	Z = BᵀVA    M = S² ⊙ Z    P(V) = BMAᵀ
//	H = BᵀEA    N = S² ⊙ H
//	∂S = 2 S ⊙ Z ⊙ H    ∂B = EAMᵀ + VANᵀ    ∂A = EᵀBM + VᵀBN
type kronecker struct{ S, B, A metaParameter }

func (p kronecker) addTo(x sdk.Tensor, a float64, V sdk.Tensor) metaUpdate {
	S, B, A := p.S.Tensor, p.B.Tensor, p.A.Tensor
	VA := V.MatMul(A).Eval()
	SZ := B.T().MatMul(VA).Times(S).Eval()
	M := SZ.Times(S).Eval()
	BM := B.MatMul(M).Eval()
	x.Assign(x.Plus(BM.MatMul(A.T()).Times(a)))

	return func(t int, E sdk.Tensor) {
		EA := E.MatMul(A).Eval()
		H := B.T().MatMul(EA).Eval()
		dS := SZ.Assign(SZ.Times(H).Times(2))
		N := H.Assign(H.Times(S).Times(S))
		dB := EA.MatMul(M.T()).Plus(VA.MatMul(N.T())).Eval()
		dA := E.T().MatMul(BM).Plus(V.T().MatMul(B.MatMul(N))).Eval()
		p.S.descend(t, dS)
		p.B.descend(t, dB)
		p.A.descend(t, dA)
	}
}
