package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/suite/metric"
)

func TestAShortRunMarksItsSampledScoresAndTheJSONHasNone(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("x,y\n")
	for i := range 21_100 {
		fmt.Fprintf(&rows, "%d,%d\n", i, i%2)
	}
	d := newDesk(t, map[string]string{"long.csv": rows.String(), "long.toml": `loss = "cross_entropy"
steps = 1
data = { train = "long.csv", target = ["y"], standardize = true, validation = 100 }
model = { layers = ["linear:out=320", "linear:out=320", "linear:out=auto"] }
`})
	printed := d.start("train", "long.toml", "--opt=sgd").exits(0).stdout.String()
	whole := d.train(0, "long.toml", "--opt=sgd")
	for _, want := range []string{
		`train_loss +[\d.]+ \(on a sample of 48%\)`,
		`train_accuracy +[\d.]+% \(on a sample of 48%\)`,
		fmt.Sprintf(`validation_loss +%.5g`, whole.Final[metric.ValidationLoss]),
	} {
		if !regexp.MustCompile(`(?m)^` + want + `$`).MatchString(printed) {
			t.Errorf("no line matches %s in:\n%s", want, printed)
		}
	}
	if whole.TrainSample != 0 {
		t.Errorf("the JSON's training scores cover a share of %v", whole.TrainSample)
	}
}
