package plugin_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/sdk"
)

type declarer struct {
	stepper
	declare func(*sdk.Hyperparameters)
}

func (d declarer) Declare(h *sdk.Hyperparameters) { d.declare(h) }

func describing(name string, declare func(*sdk.Hyperparameters)) func() {
	return func() {
		sdk.Serve(sdk.Plugin{Name: "p", Optimizers: []sdk.Definition{
			{Name: name, New: func() sdk.Optimizer { return declarer{declare: declare} }},
		}})
	}
}

func init() {
	roles["good"] = describing("good", func(h *sdk.Hyperparameters) {
		h.Float(new(0.1), "lr", "").Above(0).Below(1).SearchLog(1e-3, 0.5)
		h.Int(new(10), "every", "").AtLeast(1)
		h.Bool(new(bool), "fast", "")
		h.Choice(new(string), "base", "", "sgd", "adam")
	})
	roles["bad-name"] = describing("a:b", func(*sdk.Hyperparameters) {})
	roles["bad-default"] = describing("o", func(h *sdk.Hyperparameters) { h.Float(new(float64), "lr", "").Above(0) })
	roles["bad-search"] = describing("o", func(h *sdk.Hyperparameters) { h.Float(new(float64), "lr", "").SearchLog(0, 1) })
	roles["twice"] = describing("o", func(h *sdk.Hyperparameters) {
		h.Bool(new(bool), "on", "")
		h.Bool(new(bool), "on", "")
	})
	roles["chatty"] = func() { fmt.Print("hello") }
	roles["mute"] = func() { fmt.Fprintln(os.Stderr, "no such module") }
	roles["future"] = func() { fmt.Println("1|2|unix|none|grpc") }
}

func TestUnusablePluginsAreExplained(t *testing.T) {
	for want, names := range map[string][]string{
		`optimizer "a:b": a name is`:                               {"bad-name"},
		`"lr": its default is not allowed`:                         {"bad-default"},
		"a logarithmic search must start above 0":                  {"bad-search"},
		`"on" is declared twice`:                                   {"twice"},
		"must call Serve\nThe end of its output:\nhello":           {"chatty"},
		"no such module":                                           {"mute"},
		"speaks protocol version 2, and this bench speaks version": {"future"},
		`both have an optimizer named "good"`:                      {"good", "good"},
	} {
		var sources []plugin.Source
		for _, name := range names {
			sources = append(sources, role(name))
		}
		_, err := plugin.NewCatalog(sources, nil).All(t.Context())
		if !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got error %v, want one with %q", names, err, want)
		}
	}
	if _, err := plugin.NewCatalog(nil, []string{"absent"}).All(t.Context()); !usage.Is(err) {
		t.Errorf("a missing plugin gave error %v", err)
	}
}

func TestResolveChecksAndCanonicalizes(t *testing.T) {
	good, err := plugin.NewCatalog([]plugin.Source{role("good")}, nil).Find(t.Context(), "good")
	if err != nil {
		t.Fatal(err)
	}
	got, err := good.Resolve(map[string]string{"lr": "0.10e-2", "every": "1e3", "fast": "TRUE"})
	if want := map[string]string{"lr": "0.001", "every": "1000", "fast": "true", "base": "sgd"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for setting, want := range map[[2]string]string{
		{"lr", "1"}:      "lr must be a number above 0 and below 1",
		{"lr", "nan"}:    "lr must be a number",
		{"every", "inf"}: "every must be a whole number at least 1",
		{"every", "1.5"}: "every must be a whole number",
		{"fast", "very"}: "true or false",
		{"base", "adan"}: `did you mean "adam"? (choices: sgd, adam)`,
		{"evry", "1"}:    `unknown key "evry"; did you mean "every"?`,
	} {
		if _, err := good.Resolve(map[string]string{setting[0]: setting[1]}); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got error %v, want one with %q", setting, err, want)
		}
	}
}

func TestPluginOnPathIsFoundOnceAndKnownByItsHash(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the plugin is a shell script")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	path := filepath.Join(dir, plugin.Prefix+"good")
	numerics := map[string]bool{}
	for _, edition := range []string{"first", "second"} {
		script := fmt.Sprintf("#!/bin/sh\n# %s\nexec '%s' role good\n", edition, os.Args[0])
		if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, named := range [][]string{nil, {path}} {
			all, err := plugin.NewCatalog(nil, named).All(t.Context())
			if err != nil || len(all) != 1 {
				t.Fatalf("found %v, %v", all, err)
			}
			numerics[all[0].Numerics] = true
		}
	}
	if len(numerics) != 2 {
		t.Errorf("two editions have the numerics %v", numerics)
	}
}
