package model

import (
	"fmt"
	"testing"
)

func TestAssignRoles(t *testing.T) {
	for want, declared := range map[string][]Role{
		"[vector]":                            {Vector},
		"[output]":                            {Hidden},
		"[vector input hidden output vector]": {Vector, Hidden, Hidden, Hidden, Vector},
		"[embedding embedding vector hidden output]": {Embedding, Embedding, Vector, Hidden, Hidden},
	} {
		var l Layout
		for _, role := range declared {
			l.Blocks = append(l.Blocks, Block{Role: role})
		}
		l.AssignRoles()
		var got []Role
		for _, block := range l.Blocks {
			got = append(got, block.Role)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
