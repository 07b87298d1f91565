//go:build unix

package subprocess

import (
	"os/exec"
	"syscall"
)

// isolate gives the child a process group, so that Ctrl-C reaches only the
// host, and so that KillAll reaches its own children.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithHost(cmd.SysProcAttr)
}

// KillAll kills the process and its own children.
func (c *Child) KillAll() { _ = syscall.Kill(-c.Cmd.Process.Pid, syscall.SIGKILL) }
