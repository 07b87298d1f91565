package data

import (
	"math"
	"slices"
	"testing"
)

func TestEveryViewMatchesPadCropFlip(t *testing.T) {
	const height, width = 7, 11
	for _, channels := range []int{1, 3} {
		random := fixedRandom()
		planes := draws(2*channels*height*width, func() byte { return byte(random.Uint64()) })
		im := newImages(slices.Clone(planes), []int{channels, height, width})
		im.standardize([]int32{0, 1})
		im.interleave()

		// at is a pixel of the second image, with black all around it.
		at := func(c, y, x int) float32 {
			if y < 0 || y >= height || x < 0 || x >= width {
				return im.levels[c][0]
			}
			return im.levels[c][planes[((channels+c)*height+y)*width+x]]
		}
		source := generator(1, forViews, 0, 0)
		views := map[view]bool{}
		for range 3000 {
			views[randomView(&source)] = true
		}
		if len(views) != 9*9*2 || !views[view{-4, 4, true}] {
			t.Fatalf("drew %d views", len(views))
		}
		got := make([]float32, channels*height*width)
		for seen := range views {
			im.decode(got, 1, seen)
			for i, value := range got {
				c, x, y := i%channels, i/channels%width, i/channels/width
				if seen.flip {
					x = width - 1 - x
				}
				if want := at(c, y+seen.down, x+seen.right); value != want {
					t.Fatalf("%d channels, %+v, value %d: got %v, want %v", channels, seen, i, value, want)
				}
			}
		}
	}
}

func TestChannelsAreStandardizedByTrainingRows(t *testing.T) {
	im := newImages([]byte{10, 30, 0, 200, 7, 7 /* held out: */, 40, 20, 100, 255, 9, 7}, []int{3, 1, 2})
	im.standardize([]int32{0})
	got := make([]float32, 6)
	im.decode(got, 1, view{})
	for i, want := range []float64{2, 0, 0, 1.55, 0, 0} {
		if math.Abs(float64(got[i])-want) > 1e-6 {
			t.Fatalf("got %v", got)
		}
	}
}
