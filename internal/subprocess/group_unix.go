//go:build unix

package subprocess

import (
	"os/exec"
	"syscall"
)

// isolate gives the child a process group, so that Ctrl-C reaches only the
// host, and so that killAll reaches its own children.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithHost(cmd.SysProcAttr)
}

// askToExit reports whether the process could be told to.
func askToExit(cmd *exec.Cmd) bool { return cmd.Process.Signal(syscall.SIGTERM) == nil }

func killAll(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
