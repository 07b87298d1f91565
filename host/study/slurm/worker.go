package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/checksum"
)

// WorkerCommand is the hidden command of bench that must call Work with its two arguments.
const WorkerCommand = "slurm-task"

// Work runs one task of the array whose folder is dir. The data must be there: nodes download nothing.
func Work(ctx context.Context, dir string, index int, bundled []plugin.Source, start engine.Starter, warn func(error)) error {
	a, err := openArray(dir)
	if err != nil {
		return err
	}
	orders := a.orders
	if err := orders.checkBuild(); err != nil {
		return err
	}
	if err := suite.CheckCount("the task's index", index, 0, len(orders.Jobs)-1); err != nil {
		return err
	}
	job := orders.Jobs[index]
	catalog := plugin.NewCatalog(bundled, orders.Plugins)
	defer job.Unload()
	if err := job.Load(ctx, catalog, data.Source{Dir: orders.DataDir, Offline: true}, start); err != nil {
		node, _ := os.Hostname()
		return fmt.Errorf("node %s can't load the trial from the paths that it was submitted with: %w", node, err)
	}

	// A task that was requeued, or submitted twice, may find its work done.
	outcome := study.Outcome{Result: job.Stored(orders.Folder, warn)}
	if outcome.Result == nil {
		if outcome, err = job.Run(ctx, orders.Folder, trial.Sharing{Contended: orders.Contended}, warn); err != nil {
			return err
		}
	}
	if outcome.Unsaved != nil {
		return outcome.Unsaved
	}
	done := receipt{NotApplicable: outcome.NotApplicable}
	if outcome.Result != nil {
		done.ID = outcome.Result.Key.ID()
	}
	return writeJSON(a.receiptPath(index), done)
}

// thisBuild is the checksum of the running program.
var thisBuild = sync.OnceValues(func() (string, error) {
	self, err := plugin.Self()
	if err != nil {
		return "", err
	}
	return checksum.File(self)
})

// checkBuild refuses orders from another build. A key holds only the declared versions
// of the host and the bundled optimizers, which an edit need not have changed.
func (o orders) checkBuild() error {
	build, err := thisBuild()
	if err == nil && o.Build != build {
		return errors.New("bench has been rebuilt since the job was submitted")
	}
	return err
}
