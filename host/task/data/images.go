package data

import (
	"math"
	"math/rand/v2"
	"slices"
)

// maxShift is how far a random crop moves an image, as if it had a black border of this width.
const maxShift = 4

// images keeps pictures of one or three channels as bytes, and scales them on the way into a batch.
type images struct {
	pixels                  []byte
	channels, height, width int
	interleaved             bool      // [height][width][channel], not [channel][height][width]
	levels                  [3]levels // by channel
	scaling                 *Scaling  // that the levels come from
}

// levels gives the input value of each byte.
type levels [256]float32

// view is a crop and a flip. Its zero value is the image as it is.
type view struct {
	down, right int // the pixel of the image at the crop's top left
	flip        bool
}

func randomView(random *rand.PCG) view {
	return view{
		down:  below(random, 2*maxShift+1) - maxShift,
		right: below(random, 2*maxShift+1) - maxShift,
		flip:  below(random, 2) == 1,
	}
}

// newImages takes over channel-first pixels of the given shape, and scales them to [0, 1].
func newImages(pixels []byte, shape []int) *images {
	im := &images{pixels: pixels, channels: shape[0], height: shape[1], width: shape[2]}
	im.scaling = &Scaling{Mean: make([]float64, im.channels), Scale: make([]float64, im.channels)}
	for channel := range im.channels {
		im.scale(channel, 0, 255)
	}
	return im
}

func (im *images) scale(channel int, center, spread float64) {
	im.scaling.Mean[channel], im.scaling.Scale[channel] = center, spread
	for value := range im.levels[channel] {
		im.levels[channel][value] = float32(standardized(float64(value), center, spread))
	}
}

// standardize gives each channel mean 0 and variance 1 over some rows. It comes before interleave.
func (im *images) standardize(rows []int32) {
	plane := im.height * im.width
	total := float64(len(rows) * plane)
	for channel := range im.channels {
		var sum, squares int64
		for _, row := range rows {
			for _, value := range rowOf(im.pixels, int(row)*im.channels+channel, plane) {
				sum += int64(value)
				squares += int64(value) * int64(value)
			}
		}
		mean := float64(sum) / total
		im.scale(channel, mean, math.Sqrt(max(0, float64(squares)/total-mean*mean)))
	}
}

func (im *images) interleave() {
	if im.channels > 1 {
		channelsLast(im.pixels, im.channels, im.height*im.width)
		im.interleaved = true
	}
}

// channelsLast turns each row from [channel][position] into [position][channel], in place.
func channelsLast[T any](rows []T, channels, positions int) {
	planes := make([]T, channels*positions)
	for ; len(rows) > 0; rows = rows[len(planes):] {
		copy(planes, rows)
		for channel := range channels {
			for position, value := range rowOf(planes, channel, positions) {
				rows[position*channels+channel] = value
			}
		}
	}
}

func (im *images) decode(dst []float32, row int, seen view) {
	src := rowOf(im.pixels, row, len(dst))
	if im.interleaved {
		im.decodeColor(dst, src, seen)
		return
	}
	plane := im.height * im.width
	for channel := range im.channels {
		im.decodePlane(rowOf(dst, channel, plane), rowOf(src, channel, plane), &im.levels[channel], seen)
	}
}

// overlap gives the columns of a line that show the image, and the first column of the image shown.
func (im *images) overlap(seen view) (from, to, source int) {
	from, to = max(0, -seen.right), min(im.width, im.width-seen.right)
	source = from + seen.right
	if seen.flip {
		from, to = im.width-to, im.width-from
	}
	return from, to, source
}

func (im *images) decodePlane(dst []float32, src []byte, scale *levels, seen view) {
	if seen == (view{}) {
		lookUp(dst, src, scale)
		return
	}
	for i := range dst {
		dst[i] = scale[0]
	}
	from, to, source := im.overlap(seen)
	for y := max(0, -seen.down); y < min(im.height, im.height-seen.down); y++ {
		line := rowOf(dst, y, im.width)[from:to]
		lookUp(line, rowOf(src, y+seen.down, im.width)[source:], scale)
		if seen.flip {
			slices.Reverse(line)
		}
	}
}

func (im *images) decodeColor(dst []float32, src []byte, seen view) {
	from, to, source := im.overlap(seen)
	for y := range im.height {
		line := rowOf(dst, y, 3*im.width)
		if y+seen.down < 0 || y+seen.down >= im.height {
			im.blacken(line)
			continue
		}
		im.blacken(line[:3*from])
		im.blacken(line[3*to:])
		shown := rowOf(src, y+seen.down, 3*im.width)[3*source:][:3*(to-from)]
		if seen.flip {
			lookUpColorMirrored(line[3*from:3*to], shown, &im.levels)
		} else {
			lookUpColor(line[3*from:3*to], shown, &im.levels)
		}
	}
}

// blacken keeps its color in registers: copying an array just written would wait for all earlier stores.
func (im *images) blacken(dst []float32) {
	red, green, blue := im.levels[0][0], im.levels[1][0], im.levels[2][0]
	for ; len(dst) >= 3; dst = dst[3:] {
		dst[0], dst[1], dst[2] = red, green, blue
	}
}
