package main

import (
	"bytes"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	m.Run()
}

func TestThePageIsUpToDate(t *testing.T) {
	want, err := render(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), bytes.ReplaceAll(want, []byte("\r"), nil)) {
		t.Error("docs/optimizers.md is stale; run: go generate ./docs/generate")
	}
}
