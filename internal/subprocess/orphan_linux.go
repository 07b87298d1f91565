package subprocess

import "syscall"

// dieWithHost uses SIGTERM, which leaves the plugin time to remove its socket.
func dieWithHost(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
