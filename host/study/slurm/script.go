package slurm

import "fmt"

// The exit codes by which the script reports what it can write to no log. They are none of bench's or the shell's.
const (
	exitNoFolder = 71
	exitReadOnly = 72
	exitNoBench  = 73
)

// script runs a task. Paths reach it as arguments, so none is ever read as shell or as an sbatch pattern.
var script = fmt.Sprintf(`#!/bin/sh
log=$2/$SLURM_ARRAY_TASK_ID.log
test -r "$2/%s" || exit %d
true >>"$log" || exit %d
test -x "$1" || exit %d
exec "$1" %s "$2" "$SLURM_ARRAY_TASK_ID" >>"$log" 2>&1
`, ordersFile, exitNoFolder, exitReadOnly, exitNoBench, WorkerCommand)

// missingPath says which path a task's node lacks, if that is why the task ended.
func (e *Executor) missingPath(task record) error {
	var fault, remedy string
	switch task.exitCode {
	case exitNoFolder:
		fault, remedy = "can't see the result folder "+string(e.Folder), "give --out a folder that the nodes share"
	case exitReadOnly:
		fault, remedy = "can't write to the result folder "+string(e.Folder), "give --out a folder that the nodes may write to"
	case exitNoBench:
		fault, remedy = "can't see or run "+e.Bench, "install bench in a folder that the nodes share"
	default:
		return nil
	}
	return fmt.Errorf("node %s %s; %s, or leave the node out with --sbatch=--exclude=%[1]s", task.node, fault, remedy)
}
