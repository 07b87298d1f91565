package conformance

import (
	"cmp"
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/machine/rig"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// cycleSteps reaches the second refresh of every optimizer that has one.
const cycleSteps = 11

func TestSteadyStepsAllocateNothingInTheHost(t *testing.T) {
	for name, example := range map[string]check.Example{
		"dense": {Input: []int{5}, Layers: []string{"linear:out=7", "tanh", "linear:out=3"}},
		"conv": {Input: []int{2, 4, 4}, Layers: []string{
			"conv:out=3,size=3,pad=1", "batchnorm", "relu", "maxpool:size=2", "residual:out=4",
			"globalpool", "flatten", "dropout:p=0.1", "linear:out=3",
		}},
	} {
		example.Loss, example.Rows, example.Batch = model.CrossEntropy, 8, 8
		problem := must(example.Problem())
		for _, optimizer := range bundled() {
			t.Run(name+"/"+optimizer.Name, func(t *testing.T) {
				setup, cycle := recordLists(t, cmp.Or(brief[optimizer.Name], optimizer.Name), problem)
				m := must(rig.New(rig.Config{Open: native.Provider{}.Open, Problem: problem, Threads: 2, Seed: 1, Steps: cycleSteps, MemoryLimit: 4 << 20}))
				defer func() { _ = m.Close() }()
				replay(t, m, setup, 0)
				if allocations := fewestAllocations(func() { replay(t, m, cycle, cycleSteps) }); allocations > 0 {
					t.Errorf("%d steps allocate %v times", cycleSteps, allocations)
				}
			})
		}
	}
}

// fewestAllocations tries several times, because Go counts for the whole process:
// other goroutines add to some counts, while what f allocates is in all of them.
func fewestAllocations(f func()) float64 {
	fewest := math.Inf(1)
	for try := 0; try < 10 && fewest > 0; try++ {
		fewest = min(fewest, testing.AllocsPerRun(1, f))
	}
	return fewest
}

// recordLists returns what a plugin sends, so that it can be run without gRPC, which does allocate.
func recordLists(t *testing.T, optimizer string, problem *task.Problem) (setup, cycle []*proto.Commands) {
	session := start(t, optimizer, plugin.Config{
		Problem: problem, Steps: cycleSteps, Observe: func(list *proto.Commands) { cycle = append(cycle, list) },
	})
	setup, cycle = cycle, nil
	advance(t, session, cycleSteps)
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	return setup, cycle
}

func replay(t *testing.T, m *rig.Rig, lists []*proto.Commands, steps int) {
	m.Grant(steps)
	for _, list := range lists {
		if err := m.Execute(list); err != nil {
			t.Fatal(err)
		}
	}
	if err := m.Finish(); err != nil {
		t.Fatal(err)
	}
}
