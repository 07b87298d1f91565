package plugin_test

import (
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk"
)

func init() {
	register("maps-twice", func(s *sdk.Step) {
		loss, gradient := s.Batch().Gradient(s.Params())
		params := s.Params().Map()
		gradient.Map()
		loss.Read()
		params[0] = math.Pi
	})
}

func TestSixteenBitsRoundAMappingThatOtherReadsFollow(t *testing.T) {
	problem, err := check.Example{
		Input: []int{2}, Layers: []string{"linear:out=1"}, Loss: model.MSE, Precision: model.BFloat16, Rows: 4, Batch: 4,
	}.Problem()
	if err != nil {
		t.Fatal(err)
	}
	session := start(t, "maps-twice", plugin.Config{Problem: problem})
	if _, err := session.Run(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if got := session.Machine().Params()[0]; got != 3.140625 {
		t.Errorf("π was stored as %v", got)
	}
}
