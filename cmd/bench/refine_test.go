//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

// refinedSuite has a budget that reaches full length. Only its longest trials reach the odd plugin's faultStep.
const refinedSuite = `trials = 8
seeds = 1
points = 4
task = [{ task = "waves.toml", steps = 48 }]
optimizer = [{ spec = "odd" }]
`

func (d desk) refined(out string, more ...string) []string {
	return append([]string{"run", "refined.toml", d.oddFlag(), "--threads=1", "--out=" + out}, more...)
}

func (d desk) sameWinner(out, want string) {
	d.Helper()
	got, wanted := d.load(out), d.load(want)
	d.sameBits(got, wanted)
	if row := got.Tasks[0].Rows[0]; len(row.Rounds) < 3 || *row.Winner != *wanted.Tasks[0].Rows[0].Winner {
		d.Errorf("%s: trial %d won after %d rounds", out, *row.Winner, len(row.Rounds))
	}
}

func TestJobsAndAKillChangeNoWinner(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"refined.toml": refinedSuite})
	d.start(d.refined("one", "--jobs=1")...).exits(0)
	d.start(d.refined("two", "--jobs=2")...).exits(0)
	d.sameWinner("two", "one")

	running, _ := d.startHung(d.refined("killed", "--checkpoint-every=1ns")...)
	d.must(running.cmd.Process.Kill())
	<-running.ended
	if row := d.load("killed").Tasks[0].Rows[0]; row.Winner != nil || len(row.Rounds) < 2 {
		t.Fatalf("the kill came after %d rounds, and not amid the tuning", len(row.Rounds))
	}
	d.start(d.refined("killed")...).exits(0, "already stored")
	d.sameWinner("killed", "one")
}

func TestSlurmChoosesTheWinnerOfALocalRun(t *testing.T) {
	c := newCluster(t)
	// Few points keep the queue short: it starts only a few jobs a second.
	grid := `{ spec = "odd:drag=0", search.lr = { values = [0.001, 0.01, 0.1] } }`
	c.write(map[string]string{"refined.toml": strings.Replace(refinedSuite, `{ spec = "odd" }`, grid, 1)})
	c.start(c.refined(c.out, "--executor=slurm")...).exits(0)
	c.start(c.refined("local")...).exits(0)
	c.sameWinner(c.out, "local")
}

func TestTheTunerNamesASettingThatChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `trials = 3
seeds = 1
task = [{ task = "waves.toml" }]
optimizer = [{ spec = "adam", search.drop = { low = 0.1, high = 0.9 } }]`})
	d.start("run", "s.toml", "--out=out").exits(0, "drop is searched, but changes nothing")
	if idle := d.load("out").Tasks[0].Rows[0].Idle; !slices.Equal(idle, []string{"drop"}) {
		t.Errorf("the idle settings are %v", idle)
	}
}

func labels(run *store.Run) (all []string) {
	for _, row := range run.Tasks[0].Rows {
		all = append(all, row.Label)
	}
	return all
}

func TestOneMoreOptimizerJoinsTheFoldersRows(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	run := func(more ...string) *call {
		return d.start(append([]string{"run", "s.toml", d.oddFlag(), "--out=out"}, more...)...)
	}
	wantRows := func(want ...string) {
		t.Helper()
		stored := d.load("out")
		if got := slices.Sorted(slices.Values(labels(stored))); !slices.Equal(got, want) || !stored.Complete || stored.Missing > 0 {
			t.Fatalf("the rows are %v, want %v; complete: %t, with %d missing", got, want, stored.Complete, stored.Missing)
		}
	}
	run().exits(0)
	run("--opt=adam").exits(0)
	wantRows("adam", "odd", "sgdm")

	for _, sharing := range []*call{run("--opt=lion"), run("--opt=rmsprop"), run("--opt=adagrad")} {
		sharing.exits(0)
	}
	wantRows("adagrad", "adam", "lion", "odd", "rmsprop", "sgdm")

	run("--opt=sgdm", "--steps=8").exits(0, "differs in its length", "their trials stay stored")
	wantRows("sgdm")
}

func TestUnequalTermsAreNeverPassedOffAsEqual(t *testing.T) {
	t.Parallel()
	const rows = "seeds = 1\ntrials = 0\noptimizer = [{ spec = 'adam:lr=0.05' }, { spec = 'sgdm:lr=0.05' }]\n"
	d := newDesk(t, map[string]string{
		"sweep.toml": rows + "task = [{ task = 'waves.toml', sweep.lr = [0.01, 0.1] }]",
		"scope.toml": rows + "task = [{ task = 'waves.toml' }]\n" +
			"claim = [{ text = 'c', relation = 'better', scope = {}, compare = [{ row = 'adam', against = ['sgdm'] }] }]",
	})
	d.start("run", "sweep.toml").exits(2, "lr is swept, and is also set to 0.05")
	for batch, tested := range map[string]bool{"16": true, "2": false} {
		output := d.start("run", "scope.toml", "--batch="+batch, "--out="+batch).exits(0).stdout.String()
		if strings.Contains(output, "not tested") == tested {
			t.Errorf("at batch %s:\n%s", batch, output)
		}
	}
	d.start("run", "scope.toml", "--out=16", "--opt=lion", "--time-limit=1ns").exits(0, "differs in its time limit")
}

func TestAHistoryScoresOneSampleToItsEnd(t *testing.T) {
	t.Parallel()
	_, rows, _ := strings.Cut(wavesCSV(), "\n")
	d := newDesk(t, map[string]string{"waves.csv": wavesCSV() + strings.Repeat(rows, 40)})
	result := d.train(0, "waves.toml", "--opt=sgd:lr=1e-30", "--points=2")
	if losses := result.History.Scores["train_loss"]; losses[2] != losses[1] || losses[2] == result.Final["train_loss"] {
		t.Errorf("at fixed weights the history is %v, and the whole set has %v", losses, result.Final)
	}
}

func TestARerunsLargerBudgetIsNoOtherTerm(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `seeds = 1
trials = 1
time_budget = "5ms"
task = [{ task = "waves.toml" }]
optimizer = [{ spec = "adam", lengths = [2] }]`})
	d.start("run", "s.toml", "--out=out").exits(0)
	d.start("run", "s.toml", "--out=out", "--opt=lion").exits(0)
	if got := labels(d.load("out")); len(got) != 3 {
		t.Errorf("the rows are %v", got)
	}
}
