package conformance

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task/model"
)

// masters matches the state that keeps float32: second moments, slow sums, and learned
// preconditioners with APO's Adam. KFAC's factors are not among them.
var masters = map[string]string{
	"rmsprop": `square$`, "adam": `square$`, "adamw": `square$`, "m-adam": `square$`, "muon": `square$`,
	"schedule-free-adamw": `^square$`, "adagrad": `^squares$`,
	"apo-precond": `\.[SAB](\.mean|\.square)?$`,
	"ekfac":       `\.diagonal$`,
	"shampoo":     `(square|\.L)$`,
	"soap":        `\.[VL]$`,
	"nadamw":      `square$`, "mars": `square$`, "normuon": `square$`,
	"ademamix":   `(square|^slow)$`,
	"prodigy":    `^(mean|square|sum|travel)$`,
	"kl-shampoo": `(square|\.[LR](\.values)?)$`,
	"psgd-kron":  `\.[QP]$`,
}

func TestSixteenBitsRoundAllStateButTheMasters(t *testing.T) {
	const steps = 3
	for precision, significandBits := range map[model.Precision]int{model.Float16: 11, model.BFloat16: 8} {
		tooPrecise := func(x float32) bool {
			fraction, _ := math.Frexp(float64(x))
			return math.Mod(math.Ldexp(fraction, significandBits), 1) != 0
		}
		problem := must(check.Example{
			Input: []int{5}, Layers: []string{"linear:out=7", "tanh", "linear:out=3"},
			Loss: model.CrossEntropy, Precision: precision, Rows: 16, Batch: 16,
		}.Problem())
		for _, optimizer := range bundled() {
			t.Run(precision.String()+"/"+optimizer.Name, func(t *testing.T) {
				t.Parallel()
				session := start(t, optimizer.Name, plugin.Config{Problem: problem, Steps: steps})
				advance(t, session, steps)
				pattern, listed := masters[optimizer.Name]
				for name, values := range savedTensors(t, session) {
					want := listed && regexp.MustCompile(pattern).MatchString(name)
					if got := slices.ContainsFunc(values, tooPrecise); got != want {
						t.Errorf("%s holds more than 16 bits: %t, want %t", name, got, want)
					}
				}
			})
		}
	}
}

// savedTensors reads the parameters and the state from the checkpoint of a model without batch-norm.
func savedTensors(t *testing.T, session *plugin.Session) map[string][]float32 {
	type tensor struct {
		Name   string
		Floats int
	}
	var saved bytes.Buffer
	var header struct{ State []tensor }
	err := session.Save(&saved)
	err = errors.Join(err, json.Unmarshal(saved.Next(int(binary.LittleEndian.Uint32(saved.Next(4)))), &header))

	tensors := map[string][]float32{}
	for _, next := range slices.Insert(header.State, 0, tensor{"parameters", len(session.Machine().Params())}) {
		tensors[next.Name] = make([]float32, next.Floats)
		err = errors.Join(err, binary.Read(&saved, binary.LittleEndian, tensors[next.Name]))
	}
	if err != nil || saved.Len() > 0 {
		t.Fatalf("%d bytes of the checkpoint are left: %v", saved.Len(), err)
	}
	return tensors
}
