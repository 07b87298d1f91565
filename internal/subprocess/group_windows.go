package subprocess

import (
	"os/exec"
	"syscall"
)

// isolate keeps Ctrl-C from the child.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// KillAll kills the process. Windows leaves its own children running.
func (c *Child) KillAll() { _ = c.Cmd.Process.Kill() }
