package data

import (
	"slices"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// counting is a set whose row i has the input i and the target −i.
func counting(rows int) *Set {
	inputs, targets := make([]float32, rows), make([]float32, rows)
	for i := range rows {
		inputs[i], targets[i] = float32(i), -float32(i)
	}
	return NewSet(inputs, targets, rows)
}

func inputsAt(b *Batches, step, which int) []float32 {
	var batch Batch
	b.Fill(step, which, &batch)
	return batch.Inputs
}

func TestFileOrder(t *testing.T) {
	b := counting(5).Batches(Order{Rows: 2}, 1)
	if rows, perEpoch, lastRows := b.Layout(); rows != 2 || perEpoch != 3 || lastRows != 1 {
		t.Errorf("layout %d, %d, %d", rows, perEpoch, lastRows)
	}
	want := [][]float32{{0, 1}, {2, 3}, {4}, {0, 1}, {2, 3}}
	for step := range 4 {
		if own, extra := inputsAt(b, step, 0), inputsAt(b, step, 1); !slices.Equal(own, want[step]) || !slices.Equal(extra, want[step+1]) {
			t.Errorf("step %d: %v, then %v", step, own, extra)
		}
	}
}

func TestALargeBatchIsTheWholeSet(t *testing.T) {
	b := counting(3).Batches(Order{Rows: 10, Shuffle: true}, 1)
	if rows, perEpoch, lastRows := b.Layout(); rows != 3 || perEpoch != 1 || lastRows != 3 || len(inputsAt(b, 7, 2)) != 3 {
		t.Errorf("layout %d, %d, %d", rows, perEpoch, lastRows)
	}
}

func TestAnEpochRepeatsNoRow(t *testing.T) {
	b := counting(103).Batches(Order{Rows: 10, Shuffle: true}, 1)
	seen := map[float32]bool{}
	var batch Batch
	for step := 10; step < 20; step++ {
		b.Fill(step, 0, &batch)
		for i, input := range batch.Inputs {
			if seen[input] || batch.Targets[i] != -input {
				t.Fatalf("step %d: input %v, target %v", step, input, batch.Targets[i])
			}
			seen[input] = true
		}
	}
	if len(seen) != 100 {
		t.Errorf("saw %d rows", len(seen))
	}
}

func synthetic(recipe Recipe, outputs, batch int) *Set {
	return must(must(Synthetic(recipe, outputs, batch)).Prepare(outputs)).Train
}

var cifar = Recipe{Dataset: "cifar10", Input: []int{3, 32, 32}, Targets: ClassIndex, Standardize: true}

// Neither an optimizer's extra batches nor resuming at a later step may change what a step sees.
func TestABatchDependsOnlyOnSeedStepAndStream(t *testing.T) {
	set, order := synthetic(cifar, 10, 2), Order{Rows: 2, Shuffle: true, Augment: true}
	busy := set.Batches(order, 1)
	for step := range 20 {
		inputsAt(busy, 3*step, 1+step%7)
		if !slices.Equal(inputsAt(busy, step, 0), inputsAt(set.Batches(order, 1), step, 0)) {
			t.Fatalf("step %d depends on what came before", step)
		}
	}
	plain := counting(100)
	order = Order{Rows: 10, Shuffle: true}
	first := inputsAt(plain.Batches(order, 1), 0, 0)
	for what, other := range map[string][]float32{
		"seed":   inputsAt(plain.Batches(order, 2), 0, 0),
		"epoch":  inputsAt(plain.Batches(order, 1), 10, 0),
		"stream": inputsAt(plain.Batches(order, 1), 0, 1),
	} {
		if slices.Equal(first, other) {
			t.Errorf("another %s gave the same batch", what)
		}
	}
}

func TestABatchIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	b := synthetic(cifar, 10, 32).Batches(Order{Rows: 31, Shuffle: true, Augment: true}, 1)
	var alone, shared Batch
	b.Fill(5, 1, &alone)
	job := b.Begin(5, 1, &shared)
	for _, worker := range []int{2, 0, 1} {
		job.Do(worker, 3)
	}
	if !slices.Equal(alone.Inputs, shared.Inputs) || !slices.Equal(alone.Targets, shared.Targets) {
		t.Error("three threads filled another batch than one")
	}
}

func TestFillAllocatesNothing(t *testing.T) {
	b := synthetic(cifar, 10, 2).Batches(Order{Rows: 2, Shuffle: true, Augment: true}, 1)
	var batch Batch
	step := 0
	severalEpochs := func() {
		for range 20 {
			b.Fill(step, step%2, &batch)
			step++
		}
	}
	if count := testing.AllocsPerRun(1, severalEpochs); count != 0 {
		t.Errorf("%v allocations", count)
	}
}

func BenchmarkFill(b *testing.B) {
	for _, c := range []struct {
		name    string
		recipe  Recipe
		outputs int
		order   Order
	}{
		{"uci", Recipe{Input: []int{9}}, 1, Order{Rows: 128, Shuffle: true}},
		{"mnist", Recipe{Dataset: "mnist", Input: []int{784}, Targets: ClassIndex}, 10, Order{Rows: 100, Shuffle: true}},
		{"autoencoder", Recipe{Dataset: "mnist", Input: []int{784}, Reconstruct: true}, 784, Order{Rows: 1024, Shuffle: true}},
		{"cifar", cifar, 10, Order{Rows: 128, Shuffle: true, Augment: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			batches := synthetic(c.recipe, c.outputs, 2048).Batches(c.order, 1)
			var batch Batch
			for step := 0; b.Loop(); step++ {
				batches.Fill(step, 0, &batch)
			}
		})
	}
}
