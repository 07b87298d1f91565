package analysis_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report/analysis"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

func folder(dir string, rows ...store.Row) *store.Run {
	run := rt.Run(rt.Task("t", rows...))
	run.Dir = dir
	return run
}

func TestMerge(t *testing.T) {
	changed := func(change func(*store.Result)) store.Row { return rt.With(rt.Row("a", six(1)...), change) }
	longer, otherData, tuned := folder("two", rt.Row("b", six(1)...)), folder("two", rt.Row("b", six(1)...)), folder("two", rt.Tuned(rt.Row("b", six(1)...), 1, 2))
	tuned.Tuner = suite.Halton
	longer.Tasks[0].Steps *= 2
	rt.With(otherData.Tasks[0].Rows[0], func(result *store.Result) { result.Key.Problem = "other" })
	for name, test := range map[string]struct {
		second         *store.Run
		rows, warnings string
	}{
		"a row in common": {folder("two", rt.Row("a", six(1)...), rt.Row("b", six(1)...)), "t/a t/b", ""},
		"more seeds":      {folder("two", rt.Row("a", 1, 1, 1, 1, 1, 1, 1)), "t/a", "The folders differ in seeds: 6 in one; 7 in two."},
		"tuning":          {tuned, "t/a t/b", "The folders differ in tuning: none in one; halton with 2 final trials' worth in two."},
		"other steps":     {longer, "t/a t (two)/b", "one and two differ on t in steps (1000 and 2000), so it has a table for each."},
		"other data":      {otherData, "t/a t (two)/b", "one and two differ on t in its definition or data, so it has a table for each."},
		"other settings": {
			folder("two", changed(func(result *store.Result) { result.Key.Settings = nil })),
			"t/a t/a (two)", "one and two differ in the settings or the machine of a, so it has a row for each.",
		},
		"another machine": {
			folder("two", changed(func(result *store.Result) { result.Machine.CPU = "Other" })),
			"t/a", "The folders differ in machine: Example CPU (avx2, linux/amd64) in one; Other (avx2, linux/amd64) in two.",
		},
	} {
		study := analysis.Merge(folder("one", rt.Row("a", six(1)...)), test.second)
		var rows []string
		for _, task := range study.Tasks {
			for _, row := range task.Rows {
				rows = append(rows, task.Name+"/"+row.Label)
			}
		}
		if got, warnings := strings.Join(rows, " "), strings.Join(study.Differences, " "); got != test.rows || warnings != test.warnings {
			t.Errorf("%s: got %q with %q", name, got, warnings)
		}
		if seeds := len(study.Tasks[0].Row("a").Results); seeds != test.second.Seeds {
			t.Errorf("%s: a has %d seeds", name, seeds)
		}
	}
}

func TestMergeShowsTheWatchedCopyOfARow(t *testing.T) {
	plain := folder("plain", rt.Row("a", six(1)...))
	watched := folder("watched", rt.With(rt.Row("a", six(1)...), func(result *store.Result) { result.Key.Watch = true }))
	for _, runs := range [][2]*store.Run{{plain, watched}, {watched, plain}} {
		study := analysis.Merge(runs[0], runs[1])
		if rows := study.Tasks[0].Ranked; len(rows) != 1 || !rows[0].Results[0].Key.Watch || len(study.Differences) > 0 {
			t.Errorf("with %s first: got %d rows, and the warnings %q", runs[0].Dir, len(rows), study.Differences)
		}
	}
}

func TestAClaimSpansOnlyTheFoldersThatStateIt(t *testing.T) {
	claims := []suite.Claim{{Text: "a wins", Relation: suite.Better, Compare: []suite.Comparison{{Row: "a", Against: []string{"b"}}}}}
	for want, stated := range map[analysis.Verdict][]suite.Claim{holds: claims, undecided: nil} {
		one, two := folder("one", rt.Row("a", six(1)...)), folder("two", rt.Row("b", six(2)...))
		one.Claims, two.Claims = claims, stated
		before := slices.Clone(one.Tasks[0].Rows)
		if got := analysis.Merge(one, two).Judge(); len(got) != 1 || got[0].Verdict != want || len(one.Tasks[0].Rows) != len(before) {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
