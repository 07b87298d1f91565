//go:build unix

package plugin_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

func init() {
	// Its rule is whatever its launcher said.
	register("edition", func(s *sdk.Step) { s.Params().Fill(len(os.Getenv("EDITION"))) })
}

// launcher is a plugin that a test can edit.
type launcher struct {
	*testing.T
	path string
}

func newLauncher(t *testing.T) launcher { return launcher{t, filepath.Join(t.TempDir(), "plugin")} }

// save replaces the file, as editors do.
func (l launcher) save(script string) {
	if err := errors.Join(os.WriteFile(l.path+"~", []byte("#!/bin/sh\n"+script), 0o700), os.Rename(l.path+"~", l.path)); err != nil {
		l.Fatal(err)
	}
}

func (l launcher) find() *plugin.Optimizer {
	optimizer, err := plugin.NewCatalog([]plugin.Source{{Path: l.path}}, nil).Find(l.Context(), "edition")
	if err != nil {
		l.Fatal(err)
	}
	return optimizer
}

// runs checks which edition a trial gets, by the length of its name.
func (l launcher) runs(optimizer *plugin.Optimizer, edition string) {
	l.Helper()
	session, err := tryStart(l, optimizer, plugin.Config{})
	if err == nil {
		_, err = session.Run(l.Context(), 1)
	}
	if err != nil {
		l.Fatal(err)
	}
	if got := session.Machine().Params()[0]; got != float32(len(edition)) {
		l.Errorf("an edition of %v letters ran, and not %q", got, edition)
	}
}

func (l launcher) refuses(optimizer *plugin.Optimizer, changed string) {
	l.Helper()
	_, err := tryStart(l, optimizer, plugin.Config{})
	if refusal, ok := errors.AsType[*plugin.Changed](err); !ok || refusal.What != changed {
		l.Errorf("got error %v, want a change of %s", err, changed)
	}
}

func serving(edition string) string {
	return fmt.Sprintf("EDITION=%s exec '%s' role tests\n", edition, os.Args[0])
}

func TestAnEditedPluginRunsNoTrialUntilTheEditIsUndone(t *testing.T) {
	l := newLauncher(t)
	l.save(serving("first"))
	optimizer := l.find()
	for _, edit := range []string{serving("second"), "half saved ("} {
		l.save(edit)
		l.refuses(optimizer, l.path)
	}
	l.save(serving("first"))
	l.runs(optimizer, "first")
}

func TestAnEditThatIsUndoneWhileThePluginStartsIsNotRun(t *testing.T) {
	l := newLauncher(t)
	l.save(serving("first"))
	optimizer := l.find()
	if err := os.Rename(l.path, l.path+".orig"); err != nil {
		t.Fatal(err)
	}
	l.save(`mv "$0.orig" "$0"; ` + serving("second"))
	l.runs(optimizer, "first")
}

func TestAProgramBehindALauncherIsPartOfThePlugin(t *testing.T) {
	l := newLauncher(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	program := filepath.Join(dir, "program")
	build, unread := os.ReadFile(os.Args[0])
	if err := errors.Join(err, unread, os.WriteFile(program, build, 0o700)); err != nil {
		t.Fatal(err)
	}
	l.save(strings.Replace(serving("first"), os.Args[0], program, 1))
	optimizer := l.find()
	if err := os.WriteFile(program, append(build, 0), 0o700); err != nil {
		t.Fatal(err)
	}
	l.refuses(optimizer, program)
	if l.find().Numerics == optimizer.Numerics {
		t.Error("the new build would reuse the old one's results")
	}
}
