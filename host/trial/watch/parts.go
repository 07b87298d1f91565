package watch

import (
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/finite"
)

// sums are over some of the parameters, with θ the weights after a step, Δ its update and g its gradient.
type sums struct {
	size      int
	weights   float64 // Σθ²
	updates   float64 // ΣΔ²
	gradients float64 // Σg²
	descent   float64 // −ΣΔg
}

func (s sums) plus(t sums) sums {
	return sums{s.size + t.size, s.weights + t.weights, s.updates + t.updates, s.gradients + t.gradients, s.descent + t.descent}
}

func sumBlock(b model.Block, before, after, gradient []float32) sums {
	s := sums{size: b.Rows * b.Cols}
	for i := b.Offset; i < b.Offset+s.size; i++ {
		theta := float64(after[i])
		s.weights += theta * theta
		if gradient != nil {
			delta, g := theta-float64(before[i]), float64(gradient[i])
			s.updates, s.gradients, s.descent = s.updates+delta*delta, s.gradients+g*g, s.descent-delta*g
		}
	}
	return s
}

// recordParts adds a step to the curves of each part. If there was no step, before and gradient are nil.
func recordParts(curves *store.Watch, layout *model.Layout, step int, before, after, gradient []float32) {
	var whole sums
	ofRole, ofBlock := map[model.Role]sums{}, make([]sums, len(layout.Blocks))
	for i, block := range layout.Blocks {
		ofBlock[i] = sumBlock(block, before, after, gradient)
		whole, ofRole[block.Role] = whole.plus(ofBlock[i]), ofRole[block.Role].plus(ofBlock[i])
	}

	next := 0
	record := func(level store.Level, name, role string, s sums) {
		if next == len(curves.Parts) {
			curves.Parts = append(curves.Parts, store.Part{Level: level, Name: name, Role: role, Size: s.size, Curves: map[store.Quantity]store.Curve{}})
		}
		part := &curves.Parts[next]
		next++
		add(part, store.WeightRMS, step, math.Sqrt(s.weights/float64(s.size)))
		if gradient != nil {
			add(part, store.GradientRMS, step, math.Sqrt(s.gradients/float64(s.size)))
			add(part, store.UpdateRatio, step, math.Sqrt(s.updates/s.weights))
			add(part, store.Cosine, step, s.descent/math.Sqrt(s.updates*s.gradients))
		}
	}
	record(store.ModelLevel, "", "", whole)
	for _, role := range slices.Sorted(maps.Keys(ofRole)) {
		record(store.RoleLevel, "", role.String(), ofRole[role])
	}
	for i, block := range layout.Blocks {
		record(store.BlockLevel, block.Name, block.Role.String(), ofBlock[i])
	}
}

// add leaves out a value that is undefined, such as the cosine of no update.
func add(part *store.Part, quantity store.Quantity, step int, value float64) {
	if curve := part.Curves[quantity]; finite.Is(value) {
		part.Curves[quantity] = store.Curve{Steps: append(curve.Steps, step), Values: append(curve.Values, value)}
	}
}
