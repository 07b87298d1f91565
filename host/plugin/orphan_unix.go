//go:build unix && !linux

package plugin

import "syscall"

// dieWithHost leaves it to the SDK, which watches for its parent's death.
func dieWithHost(*syscall.SysProcAttr) {}
