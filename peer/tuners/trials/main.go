// Trials runs training trials for another program's tuner, exactly as `bench run` does for its own.
// It reads a request from each line of standard input, and answers with a line that holds the result.
//
// Use:  trials BENCH
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/plugins"
)

type request struct {
	Task, Spec string
	trial.Plan
}

type server struct {
	catalog  *plugin.Catalog
	problems map[string]*task.Problem
}

func main() {
	subprocess.PreventStalls()
	var sources []plugin.Source
	for _, p := range plugins.All() {
		sources = append(sources, plugin.Source{Path: os.Args[1], Args: []string{"serve-plugin", p.Name}, Bundled: true})
	}
	s := server{plugin.NewCatalog(sources, nil), map[string]*task.Problem{}}
	if err := s.serve(context.Background(), json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func (s server) serve(ctx context.Context, requests *json.Decoder, answers *json.Encoder) error {
	for {
		var r request
		if err := requests.Decode(&r); err != nil {
			return err
		}
		result, err := s.run(ctx, r)
		if err != nil {
			return err
		}
		if err := answers.Encode(result); err != nil {
			return err
		}
	}
}

func (s server) run(ctx context.Context, r request) (*store.Result, error) {
	wanted, err := spec.Parse(r.Spec)
	if err != nil {
		return nil, err
	}
	t := trial.Trial{Engine: native.Provider{}, Plan: r.Plan}
	if t.Problem, err = s.problem(ctx, r.Task); err != nil {
		return nil, err
	}
	if t.Optimizer, err = s.catalog.Find(ctx, wanted.Name); err != nil {
		return nil, err
	}
	if t.Settings, err = t.Optimizer.Resolve(wanted.Settings); err != nil {
		return nil, err
	}
	return t.Run(ctx)
}

func (s server) problem(ctx context.Context, path string) (*task.Problem, error) {
	if problem := s.problems[path]; problem != nil {
		return problem, nil
	}
	found, err := task.Find(path)
	if err != nil {
		return nil, err
	}
	s.problems[path], err = found.Load(ctx, data.Source{Dir: data.DefaultDir(), Offline: true})
	return s.problems[path], err
}
