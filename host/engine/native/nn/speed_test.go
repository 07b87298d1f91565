package nn

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/hardware"
)

var timedNetworks = []struct {
	network
	loss model.Loss
}{
	{network{"uci", []int{9}, "linear:out=100 relu linear:out=100 relu linear:out=1", 128}, model.MSE},
	{network{"mlp", []int{784}, "linear:out=1000 relu linear:out=1000 relu linear:out=10", 100}, model.CrossEntropy},
	{network{"autoencoder", []int{784}, "linear:out=1000 sigmoid linear:out=500 sigmoid linear:out=250 sigmoid linear:out=30 " +
		"linear:out=250 sigmoid linear:out=500 sigmoid linear:out=1000 sigmoid linear:out=784", 1024}, model.BCE},
	{network{"lenet", []int{3, 32, 32}, "conv:out=6,size=5 relu maxpool:size=2 conv:out=16,size=5 relu maxpool:size=2 " +
		"flatten linear:out=120 relu linear:out=84 relu linear:out=10", 128}, model.CrossEntropy},
	{network{"resnet32", []int{3, 32, 32}, "conv:out=16,size=3,pad=1,bias=false batchnorm relu " +
		cifarResNet(5, 16, "") + "globalpool flatten linear:out=10", 128}, model.CrossEntropy},
	{network{"shakespeare-small", []int{64, 65}, "embedding:out=128 " + strings.Repeat("transformer:heads=4 ", 4) +
		"layernorm linear:out=65,bias=false", 12}, model.CrossEntropy},
	{network{"shakespeare-gpt", []int{256, 65}, "embedding:out=384 " + strings.Repeat("transformer:heads=6 ", 6) +
		"layernorm linear:out=65,bias=false", 64}, model.CrossEntropy},
	{network{"ptb-small", []int{64, 50}, "embedding:out=128,positions=false " + strings.Repeat("transformer:heads=4,"+modern+" ", 4) +
		"rmsnorm linear:out=50,bias=false", 12}, model.CrossEntropy},
}

// benchmarkNetworks times work on each network's pass. Its gradient runs a whole step but for the update.
func benchmarkNetworks(b *testing.B, work func(b *testing.B, pass *Pass, gradient func(keepSignals bool))) {
	for _, net := range timedNetworks {
		for _, precision := range []model.Precision{model.Float32, model.Mixed} {
			b.Run(net.name+"/"+precision.String(), func(b *testing.B) {
				defer kernel.FlushDenormals()()
				program, pool := mustBuild(b, net.input, net.layers, precision), newPool(b, hardware.Threads())
				params, dParams := make([]float32, program.Size), make([]float32, program.Size)
				mode := Mode{Track: true, Buffers: make([]float32, program.BufferSize)}
				program.Init(1, params, mode.Buffers)
				random := rand.New(rand.NewPCG(1, 2))
				input, dOutput := normal(random, net.rows*program.Inputs), make([]float32, net.rows*program.Outputs)
				targets, _ := randomTargets(random, net.loss, net.rows*program.Positions(), program.Outputs/program.Positions())
				pass, criterion := program.NewPass(pool, 0, len(program.Stages), net.rows), program.NewCriterion(pool, net.loss)
				work(b, pass, func(keepSignals bool) {
					criterion.Value(pass.Forward(params, input, net.rows, mode), targets, dOutput)
					pass.Backward(dOutput, dParams, nil, keepSignals)
				})
				b.ReportMetric(float64(program.PassBytes(0, len(program.Stages), net.rows))/1e6, "pass-MB")
			})
		}
	}
}

func BenchmarkGradient(b *testing.B) {
	benchmarkNetworks(b, func(b *testing.B, _ *Pass, gradient func(bool)) {
		gradient(false)
		for b.Loop() {
			gradient(false)
		}
	})
}

func BenchmarkMoments(b *testing.B) {
	benchmarkNetworks(b, func(b *testing.B, pass *Pass, gradient func(bool)) {
		gradient(true)
		moment := make([]float32, 1536*1536)
		for b.Loop() {
			for i, block := range pass.matrices {
				pass.InputMoment(i, kernel.Dense(moment, block.Cols, block.Cols))
				pass.SignalMoment(i, kernel.Dense(moment, block.Rows, block.Rows))
			}
		}
	})
}
