package check_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/proto"
)

// TestMain serves the named flawed plugin when this binary is started again.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	flaw := os.Args[2]
	if flaw == "chatter" || flaw == "no serving" {
		fmt.Println("hello")
	}
	if flaw == "no serving" {
		return
	}
	if flaw == "version" {
		proto.Handshake.ProtocolVersion = 99
	}
	sdk.Serve(sdk.Plugin{Name: "flawed", Optimizers: []sdk.Definition{{
		Name:          "flawed",
		ExternalState: flaw == "declared state",
		New:           func() sdk.Optimizer { return &flawed{flaw: flaw, lr: 0.05} },
	}}})
	if flaw == "exit code" {
		os.Exit(3)
	}
}

// flawed is gradient descent with one mistake.
type flawed struct {
	flaw    string
	lr, rho float64
	steps   int
	square  sdk.Tensor
}

func (o *flawed) Declare(h *sdk.Hyperparameters) {
	if lr := h.Float(&o.lr, "lr", "step size"); o.flaw == "default out of range" {
		lr.Above(1)
	}
	if strings.HasSuffix(o.flaw, "search") {
		h.Float(&o.rho, "rho", "").SearchLog(0.04, 400)
	}
}

func (o *flawed) Setup(s *sdk.Setup) {
	o.square = s.StateLike("square", s.Params())
	if o.flaw == "refusal" && slices.ContainsFunc(s.Blocks(), func(b sdk.Block) bool { return b.Positions > 1 }) {
		s.Refuse("dense layers only")
	}
	if o.flaw == "refusal of all" {
		s.Refuse("never")
	}
}

func (o *flawed) Step(s *sdk.Step) {
	g := s.Gradient()
	switch o.steps++; o.flaw {
	case "sign":
		g.Assign(g.Times(-0.01))
	case "clock":
		g.Assign(g.Times(1 + float64(time.Now().UnixMicro()%100_003)*1e-6))
	case "hidden state", "declared state":
		g.Assign(g.Times(1 / float64(o.steps)))
	case "division":
		g.Assign(g.Times(sdk.Norm(g).Pow(-1)))
	case "shape":
		s.Blocks()[0].Of(g).Part(0, 0, 2, 2)
	case "rounded squares":
		o.square.Assign(o.square.Times(0.9).Plus(sdk.Square(g).Times(1e-12)))
		g.Assign(g.Over(sdk.Sqrt(o.square.Times(1e12)).Plus(1e-8)))
	case "late search":
		if s.T >= 100 {
			g.Assign(g.Times(1 / (1 + o.rho)))
		}
	case "panic":
		panic("out of ideas")
	}
	s.Params().Assign(s.Params().Minus(g.Times(o.lr)))
}

func TestEachFlawIsNamed(t *testing.T) {
	for flaw, want := range map[string]struct{ verdicts, says string }{
		"none":                 {"", ""},
		"chatter":              {"", ""},
		"no serving":           {"FAIL handshake", "hello"},
		"idle search":          {"warn searches", "rho, from 0.04 to 400"},
		"late search":          {"", ""},
		"version":              {"FAIL handshake", "protocol version 99"},
		"default out of range": {"FAIL description", `"lr"`},
		"sign":                 {"FAIL descent", "the loss went from"},
		"panic":                {"FAIL descent", "out of ideas"},
		"clock":                {"FAIL repeatability, FAIL resume", "fixed seed"},
		"hidden state":         {"FAIL resume", "outside the host"},
		"declared state":       {"skip resume", "restarts"},
		"division":             {"FAIL zero gradients", "NaN"},
		"shape":                {"FAIL odd shapes", "outside a 1×1 tensor"},
		"refusal of all": {
			"skip descent, skip repeatability, skip resume, skip zero gradients, skip odd shapes, " +
				"skip convolutions, skip 16 bits, skip searches, skip clean exit, FAIL applicability",
			"nothing was tested",
		},
		"refusal":         {"skip convolutions, skip 16 bits", "dense layers only"},
		"rounded squares": {"warn 16 bits", "Master"},
		"exit code":       {"FAIL clean exit", "exit status 3"},
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			var verdicts []string
			var said string
			for r := range check.Plugin(t.Context(), plugin.Source{Path: os.Args[0], Args: []string{"serve", flaw}}, native.Provider{}.Open) {
				if r.Status != check.Passed {
					verdicts = append(verdicts, fmt.Sprint(r.Status, " ", r.Check))
					said += r.Reason + r.Output + r.Fix
				}
				if r.Status == check.Failed && r.Fix == "" {
					t.Errorf("%s gives no advice", r.Check)
				}
			}
			if got := strings.Join(verdicts, ", "); got != want.verdicts || !strings.Contains(said, want.says) {
				t.Errorf("got %q, want %q with %q in:\n%s", got, want.verdicts, want.says, said)
			}
		})
	}
}
