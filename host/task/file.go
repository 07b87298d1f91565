package task

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// formatVersion is the version of the task file's format.
const formatVersion = 1

// What a file gets that leaves these keys out.
const (
	defaultBatch = 128
	defaultSteps = 1000
)

// file is a task file as written. A key that it leaves out is nil or empty.
type file struct {
	Version    *int   `toml:"version"`
	Name       string `toml:"name"`
	Summary    string `toml:"summary"`
	Extends    string `toml:"extends"`
	Loss       string `toml:"loss"`
	Likelihood string `toml:"likelihood"`
	Precision  string `toml:"precision"`
	Batch      *int   `toml:"batch"`
	Steps      *int   `toml:"steps"`
	FullSteps  *int   `toml:"full_steps"`
	EvalRows   *int   `toml:"eval_rows"`

	Data  dataTable `toml:"data"`
	Model struct {
		Input   []int             `toml:"input"`
		Layers  []string          `toml:"layers"`
		Torch   string            `toml:"torch"`
		Args    map[string]any    `toml:"args"`
		Roles   map[string]string `toml:"roles"`
		Perturb *float64          `toml:"perturb"`
	} `toml:"model"`
	Recipe     recipe.Recipe     `toml:"recipe"`
	Optimizers map[string]string `toml:"optimizers"`
}

type dataTable struct {
	Dataset    string `toml:"dataset"`
	Train      string `toml:"train"`
	Text       string `toml:"text"`
	Torch      string `toml:"torch"`
	Workers    *int   `toml:"workers"`
	Context    int    `toml:"context"`
	Validation any    `toml:"validation"`
	Test       any    `toml:"test"`

	Target  []any    `toml:"target"`
	Drop    []any    `toml:"drop"`
	Classes []string `toml:"classes"`

	Categorical []any  `toml:"categorical"`
	Missing     string `toml:"missing"`

	Separator  string `toml:"separator"`
	Decimal    string `toml:"decimal"`
	Header     *bool  `toml:"header"`
	HeaderLine int    `toml:"header_line"`

	Standardize *bool `toml:"standardize"`
	Shuffle     *bool `toml:"shuffle"`
	Augment     *bool `toml:"augment"`
	Reconstruct *bool `toml:"reconstruct"`
}

// resolvePaths makes the paths, which are relative to the task file, work from the current folder.
func (f *file) resolvePaths(folder string) {
	d := &f.Data
	for _, path := range []*string{&d.Train, &d.Text, &d.Torch, &f.Model.Torch} {
		if *path != "" {
			*path = inFolder(folder, *path)
		}
	}
	if isFunction(f.Loss) {
		f.Loss = inFolder(folder, f.Loss)
	}
	for _, holdout := range []*any{&d.Validation, &d.Test} {
		if path, ok := (*holdout).(string); ok && path != "" {
			*holdout = inFolder(folder, path)
		}
	}
}

// inherit takes from base each key that f leaves out.
func (f *file) inherit(base *file) {
	original, summary := *base, f.Summary
	if f.Data.Dataset != "" || f.Data.Train != "" || f.Data.Text != "" || f.Data.Torch != "" {
		base.Data.Dataset, base.Data.Train, base.Data.Text, base.Data.Torch, base.Data.Workers = "", "", "", "", nil
	}
	if f.Model.Layers != nil || f.Model.Torch != "" {
		base.Model.Layers, base.Model.Torch, base.Model.Roles, base.Model.Args = nil, "", nil, nil
	}
	if f.Loss != "" {
		base.Likelihood = ""
	}
	f.Recipe = recipe.Merge(base.Recipe, f.Recipe)
	fillIn(reflect.ValueOf(f).Elem(), reflect.ValueOf(base).Elem())
	settings := map[string]string{}
	maps.Copy(settings, base.Optimizers)
	maps.Copy(settings, f.Optimizers)
	f.Optimizers = settings
	f.Summary = cmp.Or(summary, f.changesFrom(&original).summary(base.Name, base.Summary))
}

func (f *file) changesFrom(base *file) changes {
	return changes{
		model: !slices.Equal(f.Model.Layers, base.Model.Layers) || !slices.Equal(f.Model.Input, base.Model.Input) ||
			f.Model.Torch != base.Model.Torch || !reflect.DeepEqual(f.Model.Args, base.Model.Args),
		data:      !reflect.DeepEqual(f.Data, base.Data),
		loss:      f.Loss != base.Loss,
		batch:     valueOr(f.Batch, defaultBatch) != valueOr(base.Batch, defaultBatch),
		steps:     valueOr(f.Steps, defaultSteps) != valueOr(base.Steps, defaultSteps),
		precision: f.Precision != base.Precision,
	}
}

func fillIn(own, base reflect.Value) {
	if own.Kind() == reflect.Struct {
		for i := range own.NumField() {
			fillIn(own.Field(i), base.Field(i))
		}
	} else if own.IsZero() {
		own.Set(base)
	}
}

func (f *file) task() (*Task, error) {
	if version := valueOr(f.Version, formatVersion); version != formatVersion {
		return nil, usage.Errorf("version is %d, but this program reads task files of version %d", version, formatVersion)
	}
	if f.Loss == "" {
		return nil, usage.Errorf(`a task needs loss = "mse", "cross_entropy" or "bce", or a Python function`)
	}
	t := &Task{
		Name:    f.Name,
		Summary: f.Summary,
		Batch:   valueOr(f.Batch, defaultBatch),
		Steps:   valueOr(f.Steps, defaultSteps),
		Layers:  f.Model.Layers,
		Build:   f.Model.Torch,
		Workers: f.Data.Workers,
		Recipe:  f.Recipe,
		Perturb: valueOr(f.Model.Perturb, 0),
	}
	t.FullSteps, t.EvalRows = valueOr(f.FullSteps, t.Steps), valueOr(f.EvalRows, 0)
	var err error
	if t.LossFunction, t.Loss, err = f.loss(); err != nil {
		return nil, err
	}
	if t.Args, err = encodeArgs(f.Model.Args); err != nil {
		return nil, err
	}
	if t.Roles, err = model.ParseRoles(f.Model.Roles); err != nil {
		return nil, err
	}
	if t.Precision, err = model.ParsePrecision(cmp.Or(f.Precision, "float32")); err != nil {
		return nil, err
	}
	if t.Data, err = f.Data.recipe(f.Model.Input, t.Loss); err != nil {
		return nil, err
	}
	if t.shipped, err = parseShipped(f.Optimizers); err != nil {
		return nil, err
	}
	return t, t.check()
}

func isFunction(loss string) bool { return strings.ContainsAny(loss, ".:") }

// loss returns a loss function with its likelihood, or else a built-in loss.
func (f *file) loss() (function string, loss model.Loss, err error) {
	switch {
	case !isFunction(f.Loss) && f.Likelihood != "":
		return "", 0, usage.Errorf(`likelihood is for a loss function, as in loss = "mine.py:loss"`)
	case !isFunction(f.Loss):
		loss, err = model.ParseLoss(f.Loss)
		return "", loss, err
	case f.Likelihood == "":
		return f.Loss, model.NoLikelihood, nil
	}
	if loss, err = model.ParseLoss(f.Likelihood); err != nil {
		err = fmt.Errorf("likelihood: %w", err)
	}
	return f.Loss, loss, err
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

var targetsOf = map[model.Loss]data.Targets{
	model.MSE:          data.Numbers,
	model.CrossEntropy: data.ClassIndex,
	model.BCE:          data.Probabilities,
}

func (d dataTable) recipe(input []int, loss model.Loss) (recipe data.Recipe, err error) {
	recipe = data.Recipe{
		Dataset:     d.Dataset,
		Train:       d.Train,
		Text:        d.Text,
		Function:    d.Torch,
		Context:     d.Context,
		Classes:     d.Classes,
		Dialect:     table.Dialect{Separator: d.Separator, Decimal: d.Decimal, Header: parseHeader(d.Header), HeaderLine: d.HeaderLine},
		Standardize: valueOr(d.Standardize, d.Torch == ""),
		Shuffle:     valueOr(d.Shuffle, true),
		Augment:     valueOr(d.Augment, false),
		Reconstruct: valueOr(d.Reconstruct, false),
		Input:       input,
		Targets:     targetsOf[loss],
	}
	if recipe.Target, err = parseColumns("target", d.Target); err != nil {
		return recipe, err
	}
	if recipe.Drop, err = parseColumns("drop", d.Drop); err != nil {
		return recipe, err
	}
	if recipe.Categorical, err = parseColumns("categorical", d.Categorical); err != nil {
		return recipe, err
	}
	if recipe.Missing, err = parseMissing(d.Missing); err != nil {
		return recipe, err
	}
	if recipe.Validation, err = parseHoldout("validation", d.Validation); err != nil {
		return recipe, err
	}
	recipe.Test, err = parseHoldout("test", d.Test)
	return recipe, err
}

func parseHeader(stated *bool) table.Header {
	switch {
	case stated == nil:
		return table.DetectHeader
	case *stated:
		return table.HasHeader
	}
	return table.NoHeader
}

// parseColumns takes 2 for "2".
func parseColumns(key string, columns []any) (names []string, err error) {
	for _, column := range columns {
		switch column.(type) {
		case string, int64:
			names = append(names, fmt.Sprint(column))
		default:
			return nil, usage.Errorf("%s lists names in quotes or whole numbers; found %v", key, column)
		}
	}
	return names, nil
}

func parseMissing(name string) (table.Missing, error) {
	switch missing := table.Missing(name); missing {
	case table.Mean, table.Drop, table.Refuse:
		return missing, nil
	case "refuse": // lets a task undo the choice of one that it extends
		return table.Refuse, nil
	}
	return "", usage.Errorf(`missing is "mean", "drop" or "refuse"; found %.40q`, name)
}

func parseHoldout(key string, value any) (data.Holdout, error) {
	switch value := value.(type) {
	case nil:
		return data.Holdout{}, nil
	case string:
		return data.Holdout{File: value}, nil
	case int64:
		if value >= 0 && value <= table.MaxValues {
			return data.Holdout{Rows: int(value)}, nil
		}
	case float64:
		if value >= 0 && value < 1 {
			return data.Holdout{Fraction: value}, nil
		}
	}
	return data.Holdout{}, usage.Errorf("%s is a fraction below 1, a number of rows, or a file in quotes; found %v", key, value)
}

func parseShipped(optimizers map[string]string) (map[string]map[string]string, error) {
	shipped := map[string]map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(optimizers)) {
		parsed, err := spec.Parse(name + ":" + strings.TrimPrefix(optimizers[name], name+":"))
		if err != nil {
			return nil, usage.Errorf("[optimizers]: %w", err)
		}
		shipped[name] = parsed.Settings
	}
	return shipped, nil
}
