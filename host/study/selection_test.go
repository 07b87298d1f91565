package study

import (
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/suite"
)

func parse(t *testing.T) *suite.Suite {
	s, err := suite.Parse("s.toml", []byte(`
task = [{ task = "both" }, { task = "small", only = "default" }, { task = "large", only = "full" }]
optimizer = [
  { spec = "sgd" },
  { spec = "sgd:schedule=step", label = "decay" },
  { spec = "apo:base=sgd", label = "apo-sgd" },
  { spec = "apo:base=adam", label = "apo-adam" },
]`))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSelectRows(t *testing.T) {
	for specs, want := range map[string]string{
		"":                            "sgd decay apo-sgd apo-adam",
		"sgd":                         "sgd",
		"apo":                         "apo-sgd apo-adam",
		"mine decay:lr=1":             "mine decay",
		"sgd sgd:a=1,b=2 sgd:b=2,a=1": "sgd sgd:a=1,b=2",
	} {
		entrants, err := selectRows(t.Context(), parse(t), strings.Fields(specs), nil)
		var names []string
		for _, e := range entrants {
			names = append(names, e.name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%q selects %q, %v; want %q", specs, got, err, want)
		}
	}
}

func TestSelectTasks(t *testing.T) {
	for _, c := range []struct {
		names string
		full  bool
		want  string
	}{
		{"", false, "both small"},
		{"", true, "both large"},
		{"large large pendulum dir/mine.toml", false, "large pendulum mine"},
		{"a/mine.toml b/mine.toml", false, ""},
	} {
		tasks, err := selectTasks(parse(t), strings.Fields(c.names), c.full)
		var names []string
		for _, task := range tasks {
			names = append(names, task.Name)
		}
		if got := strings.Join(names, " "); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v selects %q, %v", c, got, err)
		}
	}
}
