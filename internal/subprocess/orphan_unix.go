//go:build unix && !linux

package subprocess

import "syscall"

// dieWithHost leaves it to the SDK, which watches for its parent's death.
func dieWithHost(*syscall.SysProcAttr) {}
