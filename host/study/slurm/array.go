package slurm

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/internal/atomicfile"
)

const (
	// version is that of the files in an array's folder.
	version    = 1
	arraysDir  = "slurm"
	namePrefix = "optzoo-"
	ordersFile = "orders.json"
	scriptFile = "task.sh"
	// logTail is how much of a lost task's log goes into its result.
	logTail = 4 << 10
)

// array is one job array. Its folder is written before it is submitted, and has
// the job's name, so that a later run finds the job whenever this one is killed:
//
//	slurm/NAME/orders.json   the job of each task
//	slurm/NAME/task.sh       the batch script
//	slurm/NAME/N.log         what task N printed
//	slurm/NAME/N.done        its receipt
type array struct {
	name   string
	dir    string
	orders orders
}

// orders is all that a task needs to know.
type orders struct {
	Version int `json:"version"`
	Site
	// Build is the checksum of the bench that wrote the orders.
	Build string `json:"build,omitempty"`
	// Clusters is the list that sbatch was given, if any.
	Clusters  string       `json:"clusters,omitempty"`
	Contended bool         `json:"contended"`
	Jobs      []*study.Job `json:"jobs"`
}

// Site holds the absolute paths that the cluster's nodes share with the submitting one.
type Site struct {
	Folder  store.Folder `json:"folder"`
	DataDir string       `json:"data_dir"`
	Plugins []string     `json:"plugins"`
}

// receipt is a task's word that it is done: the ID of its result, or why there is none.
type receipt struct {
	ID            string `json:"id,omitempty"`
	NotApplicable string `json:"not_applicable,omitempty"`
}

func createArray(content orders) (*array, error) {
	name := namePrefix + strings.ToLower(rand.Text()[:12])
	a := &array{name: name, dir: content.Folder.Path(arraysDir, name), orders: content}
	if err := os.MkdirAll(a.dir, 0o777); err != nil {
		return nil, err
	}
	if err := atomicfile.WriteBytes(filepath.Join(a.dir, scriptFile), []byte(script)); err != nil {
		return nil, err
	}
	return a, writeJSON(filepath.Join(a.dir, ordersFile), content)
}

func openArray(dir string) (*array, error) {
	a := &array{name: filepath.Base(dir), dir: dir}
	path := filepath.Join(dir, ordersFile)
	if err := readJSON(path, &a.orders); err != nil {
		return nil, err
	}
	if a.orders.Version != version {
		return nil, fmt.Errorf("%s has format version %d, and this bench reads version %d", path, a.orders.Version, version)
	}
	return a, nil
}

// discard removes the folder, which holds only orders and logs.
func (a *array) discard() { _ = os.RemoveAll(a.dir) }

func (a *array) file(index int, extension string) string {
	return filepath.Join(a.dir, strconv.Itoa(index)+extension)
}

func (a *array) receiptPath(index int) string { return a.file(index, ".done") }

// endOfLog returns the last of what a task printed, which is nothing if it never started.
func (a *array) endOfLog(index int) string {
	log, err := os.Open(a.file(index, ".log"))
	if err != nil {
		return ""
	}
	defer func() { _ = log.Close() }()
	_, _ = log.Seek(-logTail, io.SeekEnd) // fails on a shorter log, which is then read whole
	end, _ := io.ReadAll(log)
	return string(end)
}

func writeJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return &store.Damage{Path: path, Cause: err}
	}
	return nil
}
