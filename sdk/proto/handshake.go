// Package proto is the wire protocol between the host and a plugin. Plugins
// written in Go use package sdk and never need it; docs/protocol.md explains it.
package proto

import "github.com/hashicorp/go-plugin"

//go:generate buf generate

// Handshake is what the host and a plugin agree on before they speak.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "OPTZOO_PLUGIN",
	MagicCookieValue: "optimizer",
}

const (
	// None stands for an optional tensor that is left out.
	None = -1
	// ParamsHandle is the handle of the parameters.
	ParamsHandle = 0
	// Batches counts the batches that one step can use: its own, and the extra ones.
	Batches = 8
	// MaxBlobBytes limits the state that a plugin hands over when a grant ends.
	MaxBlobBytes = 1 << 20
	// MaxListBytes limits one encoded list of commands.
	MaxListBytes = 64 << 20
	// MaxRepeats limits the rounds of one OP_REPEAT.
	MaxRepeats = 1_000_000
)

// Rows returns the number of examples in a batch of a step.
func (p *Problem) Rows(step, batch int) int {
	if (step+batch+1)%int(p.GetBatchesPerEpoch()) == 0 {
		return int(p.GetLastBatchRows())
	}
	return int(p.GetBatchRows())
}

// Resize gives every batch so many examples, unless that is 0.
func (p *Problem) Resize(rows int64) {
	if rows > 0 {
		p.BatchRows, p.LastBatchRows = rows, rows
	}
}
