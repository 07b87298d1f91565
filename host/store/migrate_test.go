package store

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestMigrationFindsTheRowsThatOptChanged(t *testing.T) {
	for command, rows := range map[string][]Row{
		"run s --opt sgd":                         {{Label: "sgd"}},
		"run s --opt sgd:lr=1,drop=0 --opt b":     {{Label: "sgd", Given: "drop=0,lr=1"}, {Label: "b"}},
		"run s --opt=sgd --opt=sgd:lr=1":          {{Label: "sgd"}, {Label: "sgd:lr=1", Given: "lr=1"}},
		"run s --opt=sgd:lr=1":                    {{Label: "a", Given: "lr=1"}, {Label: "b", Given: "lr=1"}},
		"run s --opt=sgd:lr=1 --opt=sgd":          {{Label: "a:lr=1", Given: "lr=1"}, {Label: "a"}},
		"run s --out sgd:lr=1 --opt=missing:lr=1": {{Label: "sgd"}},
	} {
		var task Task
		for _, row := range rows {
			task.Rows = append(task.Rows, Row{Label: row.Label, Optimizer: "sgd"})
		}
		folder := Folder(t.TempDir())
		must(t, folder.WriteManifest(&Manifest{Command: strings.Fields(command), Tasks: []Task{task}}))
		read, err := folder.readManifest()
		must(t, err)
		for i, row := range read.Tasks[0].Rows {
			if row.Given != rows[i].Given {
				t.Errorf("%s: %s was given %q, want %q", command, row.Label, row.Given, rows[i].Given)
			}
		}
	}
}

func TestMigrationRanksAFailedFinalistLast(t *testing.T) {
	for name, worst := range map[string]float64{"test_loss": math.Inf(1), "test_accuracy": math.Inf(-1)} {
		type object = map[string]any
		folder, row := Folder(t.TempDir()), object{"finalists": []object{{"score": 0.5}, {}}}
		must(t, writeRecord(folder.ManifestPath(), object{"tuner": "refine", "tasks": []object{{"metric": name, "rows": []object{row}}}}))
		read, err := folder.readManifest()
		must(t, err)
		if got := read.Tasks[0].Rows[0].Ranking; !slices.Equal(got, []float64{0.5, worst}) {
			t.Errorf("%s: the ranking is %v", name, got)
		}
	}
}

func TestMigrationCompletesARowThatALaterReleaseKept(t *testing.T) {
	folder, row := Folder(t.TempDir()), Row{Space: []Dimension{{Name: "momentum"}, {Name: "lr"}}, Tuning: make([]Trial, 3)}
	must(t, folder.WriteManifest(&Manifest{Tuner: "halton", Tasks: []Task{{Steps: 40, TuningSteps: 10, Rows: []Row{row}}}}))
	read, err := folder.readManifest()
	must(t, err)
	if got := read.Tasks[0].Rows[0]; got.Budget != (Length{Steps: 30}) || got.Space[0].Rate || !got.Space[1].Rate {
		t.Errorf("the budget is %v, and the space %v", got.Budget, got.Space)
	}
}
