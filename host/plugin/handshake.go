package plugin

import (
	"bytes"
	"fmt"
	"net"
	"regexp"

	"github.com/optzoo/optzoo/sdk/proto"
)

// handshakeLine is go-plugin's. It need not start a line: what was printed before may lack its newline.
var handshakeLine = regexp.MustCompile(`1\|(\d+)\|(unix|tcp)\|([^|\n]+)\|grpc.*\n`)

const maxHandshakeBytes = 1 << 10

// handshake is what a plugin says once it listens.
type handshake struct{ version, network, address string }

func (h handshake) resolve() (net.Addr, error) {
	if ours := fmt.Sprint(proto.Handshake.ProtocolVersion); h.version != ours {
		return nil, fmt.Errorf("it speaks protocol version %s, and this bench speaks version %s; build it with an SDK of that version", h.version, ours)
	}
	if h.network == "unix" {
		return net.ResolveUnixAddr(h.network, h.address)
	}
	return net.ResolveTCPAddr(h.network, h.address)
}

// handshakeEnv is what go-plugin's servers look for.
func handshakeEnv() []string {
	return []string{
		proto.Handshake.MagicCookieKey + "=" + proto.Handshake.MagicCookieValue,
		fmt.Sprint("PLUGIN_PROTOCOL_VERSIONS=", proto.Handshake.ProtocolVersion),
	}
}

// standardOutput picks the handshake out of a plugin's standard output, and passes the rest on.
type standardOutput struct {
	rest     *output
	received chan handshake

	gotHandshake bool
	// line is the end of an unfinished line, which may turn out to be the handshake.
	line []byte
}

func (s *standardOutput) Write(text []byte) (int, error) {
	if s.gotHandshake {
		if len(bytes.Trim(text, "\n")) == 0 {
			s.rest.count(len(text)) // heartbeats
			return len(text), nil
		}
		return s.rest.Write(text)
	}
	seen := append(s.line, text...)
	if found := handshakeLine.FindSubmatch(seen); found != nil {
		s.gotHandshake, s.line = true, nil
		_, _ = s.rest.Write(bytes.Replace(seen, found[0], nil, 1))
		s.received <- handshake{version: string(found[1]), network: string(found[2]), address: string(found[3])}
		return len(text), nil
	}
	passed := max(bytes.LastIndexByte(seen, '\n')+1, len(seen)-maxHandshakeBytes)
	_, _ = s.rest.Write(seen[:passed])
	s.line = seen[passed:]
	return len(text), nil
}

// flush passes on a last line without a newline, once the plugin is gone.
func (s *standardOutput) flush() { _, _ = s.rest.Write(s.line) }
