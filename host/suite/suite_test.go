package suite

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/usage"
)

const (
	oneTask = "task = [{ task = 't' }]\n"
	twoRows = "optimizer = [{ spec = 'a' }, { spec = 'b:lr=1' }]\n"
	minimal = oneTask + twoRows
)

func TestDefaultsAreFilledIn(t *testing.T) {
	s, err := Parse(filepath.Join("some", "dir", "mine.toml"), []byte("\uFEFF"+`trials = 3
baseline = "b"
time_limit = "90s"
task = [{ task = "houses.toml" }, { task = "t", metric = "test_loss" }]
claim = [{ text = "x", relation = "better", compare = [{ row = "a", against = ["b"] }] }]
`+twoRows))
	if err != nil {
		t.Fatal(err)
	}
	if s.Name != "mine" || s.Seeds != 6 || s.FullTrials != 3 || s.TimeLimit.Duration != 90*time.Second || s.Claims[0].On != All {
		t.Errorf("got %+v", s)
	}
	houses := s.Tasks[0]
	if houses.Name != "houses" || houses.Source != filepath.Join("some", "dir", "houses.toml") || houses.Baseline != "b" {
		t.Errorf("got %+v", houses)
	}
	if houses.Metric != metric.TrainLoss || s.Tasks[1].Metric != metric.TestLoss || s.Rows[1].Label != "b" {
		t.Errorf("got %+v and %+v", s.Tasks, s.Rows)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	claim := func(keys string) string {
		return minimal + "[[claim]]\ntext = 'x'\ncompare = [{ row = 'a', against = ['b'] }]\n" + keys
	}
	row := func(keys string) string { return oneTask + "optimizer = [{ " + keys + " }]" }
	task := func(keys string) string { return twoRows + "task = [{ " + keys + " }]" }
	for _, c := range []struct{ content, want string }{
		{twoRows, "no tasks"},
		{oneTask, "no optimizers"},
		{minimal + "seeds = 0", "seeds is 0; it must be from 1 to 10000"},
		{minimal + "trials = 10001", "trials is 10001"},
		{minimal + "tuning_share = nan", "tuning_share is NaN"},
		{minimal + "metric = 'test_acuracy'", `did you mean "test_accuracy"`},
		{minimal + "baseline = 'c'", `unknown row "c"`},
		{minimal + "time_limit = '5 minutes'", `write it as "90s"`},
		{minimal + "time_limit = 60", `"60" is no length of time`},
		{minimal + "probe = { fit = 'a', fit_steps = 1, at = 2, shift = 1 }", "probe.at is 2"},
		{task("steps = 3"), `task 1: it needs task =`},
		{task("task = 't' }, { task = 'x/t.toml'"), `two tasks are called "t"`},
		{task("task = 't', only = 'ful'"), `did you mean "full"`},
		{task("task = 't', metric = 'test_accuracy', target = 97"), "a fraction of 1"},
		{task("task = 't', settings.c = 'lr=1'"), `unknown row "c"`},
		{task("task = 't', settings.a = 'lr'"), "key=value"},
		{row("label = 'a'"), "optimizer 1: spec"},
		{row("spec = 'a' }, { spec = 'a:lr=2'"), `two rows are called "a"`},
		{row("spec = 'a', tasks = ['u']"), `unknown task "u"`},
		{row("spec = 'a', search.lr = { low = 1, high = 1 }"), "low must be below high"},
		{row("spec = 'a', search.lr = { low = 0, high = inf }"), "both finite"},
		{row("spec = 'a', search.lr = { low = 0, high = 1, log = true }"), "low must be above 0"},
		{row("spec = 'a:lr=1', search.lr = { low = 0, high = 1 }"), "both set in spec and searched"},
		{claim("relation = 'best'"), `claim 1: unknown relation "best"`},
		{claim("relation = 'agree'"), "needs a margin or a factor"},
		{claim("relation = 'agree'\nfactor = 0.5"), "must be above 1"},
		{claim("relation = 'agree'\nfactor = 2\nmargin = 1"), "keep one"},
		{claim("relation = 'better'\nmetric = 'curve:lr'"), "no better side"},
		{claim("relation = 'lower'\nmetric = 'probe:rough'"), "choices: far_change, roughness"},
		{claim("relation = 'better'\non = 'some'"), "choices: all, most"},
		{minimal + "claim = [{ text = 'x', relation = 'better', compare = [{ row = 'a' }] }]", "either against or value"},
		{minimal + "published = [{ task = 't', metric = 'test_loss', values = { c = 1 } }]", `published 1: unknown row "c"`},
	} {
		_, err := Parse("s.toml", []byte(c.content))
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), "s.toml:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngave %v, want %q", c.content, err, c.want)
		}
	}
}

func TestNoWinnerIsChosenOnTestData(t *testing.T) {
	for _, score := range metric.Of(metric.Score) {
		tuned := score.TunedOn()
		if tuned.Split() == metric.Test || tuned.HigherIsBetter() != score.HigherIsBetter() {
			t.Errorf("%s is tuned on %s", score, tuned)
		}
	}
}
