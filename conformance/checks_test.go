package conformance

import (
	"testing"

	"github.com/optzoo/optzoo/host/plugincheck"
)

// These are the checks of `bench plugin check`. A bundled optimizer may not even skip one.
func TestEveryOptimizerPassesThePluginChecks(t *testing.T) {
	for _, optimizer := range bundled() {
		t.Run(optimizer.Name, func(t *testing.T) {
			t.Parallel()
			checks := 0
			for result := range plugincheck.Optimizer(t.Context(), optimizer) {
				if checks++; result.Status != plugincheck.Passed {
					t.Errorf("%s %s: %s\n%s", result.Status, result.Check, result.Reason, result.Output)
				}
			}
			if checks == 0 {
				t.Error("no check ran")
			}
		})
	}
}
