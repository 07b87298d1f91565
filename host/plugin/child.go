package plugin

import (
	"context"
	"strconv"

	"github.com/optzoo/optzoo/internal/subprocess"
)

// child is a plugin as the operating system sees it. The host starts it and reads its output,
// and only then has go-plugin attach: go-plugin's own reader takes the first line for the
// handshake, stalls on a long one, and can panic on one that looks like its log.
type child struct{ *subprocess.Child }

// Wait and the methods below make a child go-plugin's runner.AttachedRunner.
func (c child) Wait(context.Context) error {
	<-c.Gone
	return nil
}

func (c child) Kill(context.Context) error {
	c.KillAll()
	return nil
}

func (c child) ID() string { return strconv.Itoa(c.Cmd.Process.Pid) }

func (child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
