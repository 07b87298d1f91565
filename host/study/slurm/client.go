package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// call runs one of Slurm's commands, and returns what it prints.
func call(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	// Filters that the user has set for these two would hide jobs from us.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SCANCEL_")
	})
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("--executor slurm needs Slurm's %s on PATH", name)
	}
	if err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// config is what we need of the controller's configuration.
type config struct {
	// arrayLimit is the most tasks that an array may have.
	arrayLimit int
	// memory is how long the controller remembers a task that has run, at the least.
	memory time.Duration
}

var (
	arrayLimits = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)|max_array_tasks=(\d+)`)
	minJobAge   = regexp.MustCompile(`(?m)^MinJobAge\s*=\s*(\d+)`)
)

func readConfig(ctx context.Context) (config, error) {
	text, err := call(ctx, "scontrol", "show", "config")
	if err != nil {
		return config{}, err
	}
	return parseConfig(text)
}

func parseConfig(text string) (config, error) {
	var limits []int
	for _, match := range arrayLimits.FindAllStringSubmatch(text, -1) {
		limit, _ := strconv.Atoi(match[1] + match[2]) // the pattern takes only digits
		limits = append(limits, limit)
	}
	if len(limits) == 0 || slices.Min(limits) == 0 {
		return config{}, errors.New("this cluster has no job arrays: `scontrol show config` gives no MaxArraySize above 0")
	}
	parsed := config{arrayLimit: slices.Min(limits)}
	if match := minJobAge.FindStringSubmatch(text); match != nil {
		parsed.memory, _ = time.ParseDuration(match[1] + "s")
	}
	return parsed, nil
}

// place is one task of one array.
type place struct {
	array string
	index int
}

// wholeArray is the index of a record that stands for all the tasks that never started.
const wholeArray = -1

// queue is the state of each task that the controller still remembers.
type queue map[place]string

func readQueue(ctx context.Context, arrays []*array) (queue, error) {
	if len(arrays) == 0 {
		return queue{}, nil
	}
	names := make([]string, len(arrays))
	for i, a := range arrays {
		names[i] = a.name
	}
	out, err := call(ctx, "squeue", "--noheader", "--all", "--array", "--states=all",
		"--format=%j %K %T", "--name="+strings.Join(names, ","))
	return parseQueue(out), err
}

func parseQueue(text string) queue {
	states := queue{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		index, err := strconv.Atoi(fields[1])
		if err != nil {
			index = wholeArray
		}
		states[place{fields[0], index}] = fields[2]
	}
	return states
}

const completed = "COMPLETED"

// endStates are those from which a task will not run again.
var endStates = []string{
	completed, "BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT",
}

// state says whether a task is queued or running. Its state is empty if the controller has forgotten it.
func (q queue) state(at place) (state string, alive bool) {
	state, known := q[at]
	if !known {
		state, known = q[place{at.array, wholeArray}]
	}
	return state, known && !slices.Contains(endStates, state)
}
