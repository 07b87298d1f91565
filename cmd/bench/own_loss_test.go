//go:build unix

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

// augmented has a million examples that differ at each reading. It logs each step's batch, and hangs at step 6 if it is told to.
const augmented = `import dataclasses, os, random, time, numpy, torch

@dataclasses.dataclass
class Batch:
    x: torch.Tensor

class Noisy:
    def __len__(self): return 1_000_000
    def __getitems__(self, rows):
        time.sleep(0.02 * (len(rows) == 100 and "SLOW" in os.environ))
        return torch.tensor(rows)[:, None] / 1e6 + torch.randn(len(rows), 2) + random.random() + numpy.random.rand()
    def __getitem__(self, row): return self.__getitems__([row])[0]

def load(): return {"train": Noisy(), "collate": Batch}
def build(): return torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.BatchNorm1d(4), torch.nn.Dropout(), torch.nn.Linear(4, 2))

seen = []
def loss(model, batch):
    assert isinstance(batch, Batch)
    if model.training and len(batch.x) == 100:
        seen.append(float(batch.x.sum()))
        print(seen[-1], file=open("batches", "a"), flush=True)
        if len(seen) == 8 and "HANG" in os.environ:
            print(os.getpid(), file=open("hung.pid", "w"), flush=True)
            time.sleep(600)
    return {"loss": (model(batch.x) - batch.x).square().mean() - 10, "size": len(batch.x)}
`

func newAugmentedDesk(t *testing.T, workers int) desk {
	d := newDesk(t, map[string]string{
		"m.py":   augmented,
		"m.toml": fmt.Sprint("loss = 'm.py:loss'\nbatch = 100\nsteps = 12\nmodel.torch = 'm.py:build'\ndata.torch = 'm.py:load'\ndata.workers = ", workers),
		"s.toml": "seeds = 1\ntrials = 0\npoints = 2\ntask = [{ task = 'm.toml' }]\noptimizer = [{ spec = 'sgdm' }, { spec = 'adam' }]",
	})
	return d.withPython()
}

func TestPyTorchDatasetsGiveTheSameBatchesWhateverReadsThem(t *testing.T) {
	t.Parallel()
	run := []string{"run", "s.toml", "--out=out", "--threads=1", "--jobs=1", "--checkpoint-every=1ns"}
	unbroken := newAugmentedDesk(t, 0)
	unbroken.start(run...).exits(0).prints("train size", "measured on a fixed sample")
	text, err := os.ReadFile(unbroken.path("batches"))
	unbroken.must(err)
	times := map[string]int{}
	for sum := range strings.FieldsSeq(string(text)) {
		times[sum]++
	}
	for _, count := range times {
		if count != 2 || len(times) != 1+12 { // the first is for warming up
			t.Fatalf("the two optimizers saw the batches %v", times)
		}
	}

	d := newAugmentedDesk(t, 2)
	running, pid := d.with("HANG=1").startHung(run...)
	d.must(running.cmd.Process.Signal(syscall.SIGKILL))
	<-running.ended
	d.await("the processes of worker "+strconv.Itoa(pid)+" to end", func() bool { return !isAlive(pid) })
	d.start(run...).exits(0)
	resumed, want := finals(d.load("out")), finals(unbroken.load("out"))
	for i, r := range resumed {
		if r.Status != store.OK || r.Weights != want[i].Weights || r.Final["train_loss"] != want[i].Final["train_loss"] || r.TrainSample != 0.01 {
			t.Errorf("%s is %s, with the weights %s and the scores %v on a share of %v; want %s and %v",
				r.Row, r.Status, r.Weights, r.Final, r.TrainSample, want[i].Weights, want[i].Final)
		}
	}
	if resumed[0].ResumedAt+resumed[1].ResumedAt == 0 {
		t.Error("the trial started over")
	}
}

func TestWaitingForAPyTorchDatasetIsCountedApart(t *testing.T) {
	t.Parallel()
	d := newAugmentedDesk(t, 0)
	d.write(map[string]string{"m.py": strings.Replace(augmented, "1_000_000", "200", 1)})
	if r := d.with("SLOW=1").train(0, "m.toml", "--opt=sgdm", "--points=1"); r.DataSeconds < 12*0.02 || r.Seconds <= 0 {
		t.Errorf("12 batches of 20 ms took %v s, and the steps %v s", r.DataSeconds, r.Seconds)
	}
}
