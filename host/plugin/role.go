package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Role is what a hyperparameter means to the host. Most have none.
type Role string

// The roles.
const (
	Rate   Role = "rate"   // the learning rate
	Period Role = "period" // the steps from one piece of occasional work to the next
)

var roles = map[proto.HyperparameterRole]Role{
	proto.HyperparameterRole_HYPERPARAMETER_ROLE_RATE:   Rate,
	proto.HyperparameterRole_HYPERPARAMETER_ROLE_PERIOD: Period,
}

// settleRoles checks the roles that are declared, and gives the others by name.
func settleRoles(all []Hyperparameter) error {
	rate := slices.IndexFunc(all, func(h Hyperparameter) bool { return h.Role == Rate })
	for i, h := range all {
		switch {
		case h.Role == Rate && i != rate:
			return fmt.Errorf("hyperparameters %q and %q are both marked as the learning rate: mark only the main one", all[rate].Name, h.Name)
		case h.Role == Rate && h.Kind != Float:
			return fmt.Errorf("hyperparameter %q: only a real number can be the learning rate", h.Name)
		case h.Role == Period && h.Kind != Int:
			return fmt.Errorf("hyperparameter %q: only a whole number can be a period", h.Name)
		case h.Role != "":
		case h.Name == "lr" && rate < 0:
			all[i].Role = Rate
		case h.Name == "interval" || strings.HasSuffix(h.Name, "_every"):
			all[i].Role = Period
		}
	}
	return nil
}
