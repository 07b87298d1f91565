package data

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// Stored results are keyed by Version, so a change to splits, order or crops must come with a new one.
func TestBatchesChangeOnlyWithVersion(t *testing.T) {
	want := map[int]string{1: "cdcb5f2063f053c4"}

	recipe := Recipe{Dataset: "cifar10", Input: []int{3, 32, 32}, Targets: ClassIndex}
	examples := must(Synthetic(recipe, 10, 2))
	examples.recipe.Validation = Holdout{Fraction: 0.25}
	batches := must(examples.Prepare(10)).Train.Batches(Order{Rows: 2, Shuffle: true, Augment: true}, 7)
	hash := sha256.New()
	var batch Batch
	for step := range 8 {
		batches.Fill(step, step%2, &batch)
		fmt.Fprint(hash, batch)
	}
	if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != want[Version] {
		t.Errorf("version %d gives %s; raise Version and record that", Version, got)
	}
}
