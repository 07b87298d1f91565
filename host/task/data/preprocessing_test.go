package data

import (
	"slices"
	"testing"
)

func TestPreprocessingGivesAnImagesInputs(t *testing.T) {
	for _, standardize := range []bool{false, true} {
		examples := must(Synthetic(Recipe{Dataset: "cifar10", Input: []int{3072}, Targets: ClassIndex, Standardize: standardize}, 10, 1))
		raw := slices.Clone(examples.pixels[:3072])
		splits := must(examples.Prepare(10))
		p, inputs := splits.Preprocessing, whole(splits.Train).Inputs
		for i, pixel := range raw {
			channel := i / (p.ImageShape[1] * p.ImageShape[2])
			if want := float32((float64(pixel) - p.Pixels.Mean[channel]) / p.Pixels.Scale[channel]); inputs[i] != want {
				t.Fatalf("input %d is %v, and by %+v it is %v", i, inputs[i], p.Pixels, want)
			}
		}
	}
}

func TestPreprocessingGivesATextsVocabulary(t *testing.T) {
	recipe := Recipe{Text: writeFile(t, "t.txt", "ba\xff\nab"), Context: 2, Targets: ClassIndex}
	p := must(must(Open(t.Context(), Source{}, recipe)).Prepare(4)).Preprocessing
	if !slices.Equal(p.Vocabulary, []int{'\n', 'a', 'b', 0xff}) || !slices.Equal(p.InputShape, []int{2}) {
		t.Errorf("got %+v", p)
	}
}
