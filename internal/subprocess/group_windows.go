package subprocess

import (
	"os/exec"
	"syscall"
)

// isolate keeps Ctrl-C from the child.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killAll(cmd *exec.Cmd) { _ = cmd.Process.Kill() }

// askToExit can't: Windows has no such signal. Nor does a plugin there have a socket file to remove.
func askToExit(*exec.Cmd) bool { return false }
