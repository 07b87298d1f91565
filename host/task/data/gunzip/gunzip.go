// Package gunzip unpacks gzip files as the gzip program and Python do: any member may be followed by
// zero bytes, which tapes and some writers add to fill a block.
package gunzip

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
)

type reader struct {
	member gzip.Reader
	rest   *bytes.Buffer
}

// NewReader returns the content of all members in turn.
func NewReader(packed []byte) (io.Reader, error) {
	r := &reader{rest: bytes.NewBuffer(packed)}
	return r, r.startMember()
}

// startMember returns io.EOF if no bytes are left.
func (r *reader) startMember() error {
	err := r.member.Reset(r.rest)
	r.member.Multistream(false)
	return err
}

func (r *reader) Read(p []byte) (int, error) {
	for {
		n, err := r.member.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		r.rest = bytes.NewBuffer(bytes.TrimLeft(r.rest.Bytes(), "\x00"))
		if err := r.startMember(); n > 0 || err != nil {
			return n, err
		}
	}
}
