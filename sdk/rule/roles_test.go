package rule

import (
	"slices"
	"testing"

	"github.com/optzoo/optzoo/sdk"
)

func TestAdjacentBlocksWithOneMultiplierAreOneRun(t *testing.T) {
	var blocks []sdk.Block
	for i, role := range []sdk.Role{sdk.RoleEmbedding, sdk.RoleEmbedding, sdk.RoleInput, sdk.RoleHidden, sdk.RoleVector, sdk.RoleOutput} {
		blocks = append(blocks, sdk.Block{Role: role, Offset: 6 * i, Rows: 2, Cols: 3})
	}
	for roles, want := range map[Roles][]run{
		{}:                                   {{0, 36, 1}},
		{Embedding: 1, Vector: 1, Output: 1}: {{0, 36, 1}},
		{Embedding: 8}:                       {{0, 12, 8}, {12, 24, 1}},
		{Vector: 2, Output: 2}:               {{0, 24, 1}, {24, 12, 2}},
		{Embedding: 2, Vector: 2, Output: 3}: {{0, 12, 2}, {12, 12, 1}, {24, 6, 2}, {30, 6, 3}},
	} {
		if got := slices.Collect(roles.runs(blocks)); !slices.Equal(got, want) {
			t.Errorf("%+v gives the runs %v, want %v", roles, got, want)
		}
	}
}
