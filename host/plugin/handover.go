package plugin

import (
	"errors"
	"fmt"
	"io"

	"github.com/optzoo/optzoo/host/machine/snapshot"
	"github.com/optzoo/optzoo/sdk/proto"
)

// In a checkpoint, external state follows the machine's snapshot in pieces. An empty one ends them.

// saveExternal hears the plugin out even if w fails, so that the trial can go on.
func (s *Session) saveExternal(w io.Writer) error {
	var unwritten error
	for request := (&proto.Request{Kind: &proto.Request_Save{Save: new(proto.Save)}}); ; request = nil {
		list, err := s.answer(request)
		if err != nil {
			return err
		}
		if piece := list.GetBlob(); len(piece) > 0 && unwritten == nil {
			unwritten = snapshot.WritePiece(w, piece)
		}
		if list.GetDone() {
			return errors.Join(unwritten, snapshot.WritePiece(w, nil))
		}
	}
}

func (s *Session) restoreExternal(r io.Reader) error {
	for {
		piece, err := snapshot.ReadPiece(r)
		if err != nil {
			return err
		}
		last := len(piece) == 0
		request := &proto.Request{Kind: &proto.Request_Restore{Restore: &proto.Restore{Piece: piece, Last: last}}}
		if last {
			_, err := s.answer(request)
			return err
		}
		if err := s.send(request); err != nil {
			return s.process.broken(err)
		}
	}
}

// answer is an exchange between grants. A crash in it is kept for the next grant to report.
func (s *Session) answer(request *proto.Request) (*proto.Commands, error) {
	list, err := s.exchange(request)
	if err != nil {
		s.crashed = s.process.broken(err)
		return nil, s.crashed
	}
	if refusal := list.GetRefusal(); refusal != "" {
		return nil, fmt.Errorf("the optimizer's state can't be carried over: %.500s", refusal)
	}
	return list, nil
}
