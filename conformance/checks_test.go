package conformance

import (
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task/model"
)

// These are the checks of `bench plugin check`. A bundled optimizer may not even skip one.
func TestEveryOptimizerPassesThePluginChecks(t *testing.T) {
	for _, optimizer := range bundled() {
		t.Run(optimizer.Name, func(t *testing.T) {
			t.Parallel()
			passesEveryCheck(t, optimizer)
		})
	}
}

// The checks run at an optimizer's defaults, so here a modifier is on by default. All rules share the modifiers' code.
func TestModifiersPassThePluginChecks(t *testing.T) {
	for name, modifier := range map[string]string{"adamw": "cautious", "muon": "hyperball"} {
		t.Run(modifier, func(t *testing.T) {
			t.Parallel()
			modified := *bundledNamed(t, name)
			all := slices.Clone(modified.Hyperparameters)
			all[slices.IndexFunc(all, func(h plugin.Hyperparameter) bool { return h.Name == modifier })].Default = "true"
			modified.Hyperparameters = all
			passesEveryCheck(t, &modified)
		})
	}
}

func passesEveryCheck(t *testing.T, optimizer *plugin.Optimizer) {
	t.Helper()
	checks := 0
	for result := range check.Optimizer(t.Context(), optimizer, engineUnderTest()) {
		if checks++; result.Status != check.Passed {
			t.Errorf("%s %s: %s\n%s", result.Status, result.Check, result.Reason, result.Output)
		}
	}
	if checks == 0 {
		t.Error("no check ran")
	}
}

func TestEveryOptimizerDeclaresWhatItNeeds(t *testing.T) {
	example := check.Example{Input: []int{5}, Layers: []string{"linear:out=7", "tanh", "linear:out=3"}, Loss: model.MSE, Rows: 8, Batch: 8}
	specs := []string{"moreau:inner=cg,weight=ibp", "m-sgd:inner=cg,weight=ibp", "moreau:inner=bb,state=ibp"}
	for _, optimizer := range bundled() {
		specs = append(specs, optimizer.Name)
	}
	for _, spec := range specs {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			session := start(t, spec, plugin.Config{Problem: must(example.Problem()), Steps: 2})
			advance(t, session, 2)
			if undeclared := session.Machine().Undeclared(); len(undeclared) > 0 {
				t.Errorf("it uses %v without saying so", undeclared)
			}
		})
	}
}
