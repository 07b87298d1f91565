package report

import (
	"bufio"
	"fmt"
	"io"
	"net/url"

	"golang.org/x/perf/benchfmt"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// failureUnit is 1 on the line of a failed trial, which has no other value: benchstat can't rank an infinity.
const failureUnit = "failures"

// rowMetrics is everything that a row can be summarized by.
var rowMetrics = metric.Of(metric.Score, metric.Resource, metric.ToTarget)

// writeBenchfmt writes a line for each final trial, in the Go benchmark format.
func (r *Report) writeBenchfmt(w io.Writer) error {
	var records []benchfmt.Record
	metrics := r.trialMetrics()
	for _, measure := range metrics {
		if measure.HasBetterSide() {
			records = append(records, unitRecord(measure.Describe().BenchUnit, "better", analysis.Direction(measure).String()))
		}
	}
	records = append(records, unitRecord(failureUnit, "better", "lower"))
	// One mark for the whole file keeps a row's samples in one of benchstat's tables.
	contended := r.study.Contended()
	for _, task := range r.study.Tasks {
		for _, stored := range task.Rows {
			records = append(records, r.benchLines(task.Row(stored.Label), metrics, contended)...)
		}
	}

	out := bufio.NewWriter(w)
	for _, task := range r.study.Tasks {
		for _, remark := range benchRemarks(task) {
			fmt.Fprintln(out, "#", document.Printable(task.Name+": "+remark))
		}
	}
	writer := benchfmt.NewWriter(out)
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	return out.Flush()
}

// benchRemarks say in what a task's rows differ. They are comments, since benchstat
// would put rows with other configuration lines into other tables, and not compare them.
func benchRemarks(task *analysis.Task) []string {
	var remarks []string
	for _, row := range task.Ranked {
		if row.RunsUntuned() {
			remarks = append(remarks, row.Label+" is "+figure.UntunedNote)
		}
	}
	for _, list := range figure.Unlike(task.StoredRows()) {
		remarks = append(remarks, list.Line())
	}
	return remarks
}

func unitRecord(unit, key, value string) *benchfmt.UnitMetadata {
	return &benchfmt.UnitMetadata{UnitMetadataKey: benchfmt.UnitMetadataKey{Unit: unit, Key: key}, OrigUnit: unit, Value: value}
}

func (r *Report) benchLines(row *analysis.Row, metrics []metric.Metric, contended bool) []benchfmt.Record {
	// As in `go test`, the name ends in the thread count. Without it, a label's own "-10" would be taken for one.
	name := fmt.Sprintf("Train/task=%s/opt=%s-%d", url.PathEscape(row.Task.Name), url.PathEscape(row.Label), row.Source.Threads)
	// The costs of only the seeds that arrived would flatter the row.
	allArrived := row.Reached() == len(row.Results)

	var lines []benchfmt.Record
	for _, result := range row.Results {
		line := &benchfmt.Result{Config: benchConfig(row.Source.Suite, result.Machine, contended), Name: benchfmt.Name(name), Iters: max(result.Steps, 1)}
		failed := 1.0
		if result.Status == store.OK {
			failed = 0
			for _, measure := range metrics {
				value, ok := row.Task.Value(result, measure)
				if ok && (allArrived || !measure.Is(metric.ToTarget)) {
					line.Values = append(line.Values, benchfmt.Value{Value: value, Unit: measure.Describe().BenchUnit})
				}
			}
		}
		line.Values = append(line.Values, benchfmt.Value{Value: failed, Unit: failureUnit})
		lines = append(lines, line)
	}
	return lines
}

// benchConfig leaves out versions, since benchstat compares only results whose configurations agree.
func benchConfig(suiteName string, machine store.Machine, contended bool) []benchfmt.Config {
	var config []benchfmt.Config
	for _, pair := range [][2]string{
		{"goos", machine.OS},
		{"goarch", machine.Arch},
		{"cpu", machine.CPU},
		{"gpu", machine.GPU},
		{"engine", when(machine.Engine != "", "torch")},
		{"suite", suiteName},
		{"contended", when(contended, "true")},
	} {
		if pair[1] != "" {
			config = append(config, benchfmt.Config{Key: pair[0], Value: []byte(document.Printable(pair[1])), File: true})
		}
	}
	return config
}
