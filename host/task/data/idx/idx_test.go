package idx_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/data/idx"
)

const twoByThree = "\x00\x00\x08\x02" + "\x00\x00\x00\x02" + "\x00\x00\x00\x03" + "abcdef"

func TestRead(t *testing.T) {
	shape, values, err := idx.Read(strings.NewReader(twoByThree))
	if err != nil || !slices.Equal(shape, []int{2, 3}) || string(values) != "abcdef" {
		t.Fatalf("got %v, %q, %v", shape, values, err)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for length := range len(twoByThree) {
		if _, _, err := idx.Read(strings.NewReader(twoByThree[:length])); err == nil {
			t.Errorf("took the first %d bytes", length)
		}
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		twoByThree + "g":                       "goes on past its 6 values",
		"<html>":                               "not an IDX file",
		"\x00\x00\x0d\x01\x00\x00\x00\x01abcd": "not an IDX file of unsigned bytes",
		"\x00\x00\x08\x03" + strings.Repeat("\xff", 12): "limit of 1 GiB",
	} {
		if _, _, err := idx.Read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(twoByThree))
	f.Add([]byte("\x00\x00\x08\x01\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, content []byte) {
		shape, values, err := idx.Read(bytes.NewReader(content))
		if err != nil {
			return
		}
		size := 1
		for _, side := range shape {
			size *= side
		}
		if size != len(values) || !bytes.Equal(values, content[4+4*len(shape):]) {
			t.Fatalf("shape %v came with %d values, from %d bytes", shape, len(values), len(content))
		}
	})
}
