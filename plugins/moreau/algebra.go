package moreau

import "github.com/optzoo/optzoo/sdk"

// The backward pass is written once, for the host's tensors and for plain Go
// slices. These are the operations that it needs, under the SDK's names.

type vector[V any] interface {
	SetScaled(a sdk.Number, x V) V
	Blend(keep, a sdk.Number, x V) V
}

type scalar[S any] interface {
	Set(n sdk.Number) S
	Plus(n sdk.Number) S
	Times(n sdk.Number) S
	Over(n sdk.Number) S
	Min(n sdk.Number) S
	Abs() S
	Less(n sdk.Number) S
	Greater(n sdk.Number) S
	And(other S) S
	Select(yes, no sdk.Number) S
}

type algebra[V, S any] interface {
	Scalar(n sdk.Number) S
	Scope(body func())
	Repeat(limit sdk.Number, body func())
	// RepeatUntil runs body up to limit times, until its result holds.
	RepeatUntil(limit int, body func() S)
	// Combined returns a·x + b·y.
	Combined(a sdk.Number, x V, b sdk.Number, y V) V
	Scaled(a sdk.Number, x V) V
	Dot(x, y V) S
}

// hosted is the algebra of the host's tensors.
type hosted struct{ *sdk.Host }

func (h hosted) RepeatUntil(limit int, body func() sdk.Scalar) {
	h.Repeat(limit, func() { h.Until(body()) })
}

func (hosted) Combined(a sdk.Number, x sdk.Tensor, b sdk.Number, y sdk.Tensor) sdk.Tensor {
	return sdk.Combined(a, x, b, y)
}

func (hosted) Scaled(a sdk.Number, x sdk.Tensor) sdk.Tensor { return sdk.Scaled(a, x) }

func (hosted) Dot(x, y sdk.Tensor) sdk.Scalar { return sdk.Dot(x, y) }
