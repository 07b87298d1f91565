package data

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// part is a split that came from a file or a function as such.
type part struct {
	split, source string
	from, to      int // rows, or bytes of a text
}

func (p part) String() string { return fmt.Sprintf("the %s data (%s)", p.split, p.source) }

// parts lists the training data, before any of it is held out, and then the other splits that were given.
func (e *Examples) parts() []part {
	pool, test := e.pool(), e.rows-e.testRows
	return slices.DeleteFunc([]part{
		{"training", e.name, 0, pool},
		{"validation", cmp.Or(e.recipe.Validation.File, e.name), pool, test},
		{"test", cmp.Or(e.recipe.Test.File, e.name), test, e.rows},
	}, func(p part) bool { return p.from == p.to })
}

// measure is a way to cut the data into pieces that can be compared.
type measure struct {
	unit   string
	cut    func(from, to int) pieces
	refuse bool // a copy
	note   bool // any other large overlap
}

// checkApart compares each given split with those before it.
func (e *Examples) checkApart(m measure) error {
	parts := e.parts()
	if len(parts) < 2 {
		return nil
	}
	cut := make([]pieces, len(parts))
	for i, held := range parts {
		cut[i] = m.cut(held.from, held.to)
		for j, other := range parts[:i] {
			found := overlapOf(cut[i], cut[j])
			finding := fmt.Sprintf("%d of the %d %s of %v are also in %v", found.held.shared, found.held.total, m.unit, held, other)
			if m.refuse && found.copied() {
				return usage.Errorf("%s, so its score would not be a held-out one; %s", finding, e.adviceForCopy(held))
			}
			if m.note && found.large() {
				e.note("%s", finding)
			}
		}
	}
	return nil
}

func (e *Examples) adviceForCopy(held part) string {
	advice := fmt.Sprintf("give other data, hold a share out with %s = 0.1 in its place, or leave it out", held.split)
	if table.FormatOf(held.source) == table.NPZ {
		advice += fmt.Sprintf("; one .npz file holds several splits under names such as x_train and x_%s", held.split)
	}
	return advice
}

// noteRepeats is for what a fraction holds out. That is no copy, but data that repeats itself ends up on both sides.
func (e *Examples) noteRepeats(unit string, held, train pieces) {
	if found := overlapOf(held, train); found.large() {
		e.note("%s repeats itself: %d of its %d held-out %s are also trained on", e.name, found.held.shared, found.held.total, unit)
	}
}

// checkHeldOutRows refuses a validation or test set that is a copy of another split.
func (e *Examples) checkHeldOutRows() error {
	all := allRows(e.rows)
	cut := func(from, to int) pieces { return e.hashRows(all[from:to]) }
	if err := e.checkApart(measure{unit: "rows", cut: cut, refuse: !e.isTruthTable(), note: true}); err != nil {
		return err
	}
	pool := e.pool()
	if e.recipe.Validation.count(pool)+e.recipe.Test.count(pool) == 0 {
		return nil
	}
	train, validation, test, err := e.split()
	if err == nil {
		drawn := slices.DeleteFunc(slices.Concat(validation, test), func(row int32) bool { return int(row) >= pool })
		e.noteRepeats("rows", e.hashRows(drawn), e.hashRows(train))
	}
	return err
}

// hashRows takes values as float32, so that a copy in that type is found too.
func (e *Examples) hashRows(rows []int32) pieces {
	hashes := make(pieces, len(rows))
	var content []byte
	for i, row := range rows {
		content = content[:0]
		for _, values := range [][]float64{rowOf(e.inputs, int(row), e.width), rowOf(e.targets, int(row), e.targetWidth)} {
			for _, value := range values {
				content = binary.LittleEndian.AppendUint32(content, math.Float32bits(float32(value)+0)) // −0 + 0 is 0
			}
		}
		for _, label := range rowOf(e.labels, int(row), len(e.labels)/e.rows) {
			content = binary.LittleEndian.AppendUint32(content, uint32(label))
		}
		hashes[i] = xxhash.Sum64(content)
	}
	slices.Sort(hashes)
	return hashes
}

// isTruthTable reports whether the inputs are a few combinations of flags, as XOR's are. Such a task has no other rows to be tested on.
func (e *Examples) isTruthTable() bool {
	const mostCombinations = 16
	var distinct [][]float64
	for row := range slices.Chunk(e.inputs, e.width) {
		if !slices.ContainsFunc(distinct, func(seen []float64) bool { return slices.Equal(seen, row) }) {
			if distinct = append(distinct, row); len(distinct) > mostCombinations {
				return false
			}
		}
	}
	for column := range e.width {
		values := map[float64]bool{}
		for _, row := range distinct {
			values[row[column]] = true
		}
		if len(values) > 2 {
			return false
		}
	}
	return len(distinct) > 2
}

// checkHeldOutText is checkHeldOutRows for the content of a text and its held-out files.
func (e *Examples) checkHeldOutText(content []byte) error {
	passages := func(from, to int) pieces { return hashPassages(content[from:to]) }
	lines := func(from, to int) pieces { return hashLines(content[from:to]) }
	// Lines find a shuffled copy. They get no note, as honest texts share many short ones.
	for _, m := range []measure{{unit: "passages", cut: passages, refuse: true, note: true}, {unit: "lines", cut: lines, refuse: true}} {
		if err := e.checkApart(m); err != nil {
			return err
		}
	}
	own := e.pool()
	if trained := own - e.recipe.Validation.count(own) - e.recipe.Test.count(own); 0 < trained && trained < own {
		e.noteRepeats("passages", passages(trained, own), passages(0, trained))
	}
	return nil
}

// hashPassages cuts a text where its last eight bytes say so, about once in 64, so that an excerpt is cut as its source is.
// It passes over spaces and line ends, and over passages short enough to recur by chance.
func hashPassages(text []byte) pieces {
	const shortest, goldenRatio = 32, 0x9e3779b97f4a7c15
	var hashes pieces
	var passage []byte
	var recent uint64
	for _, b := range text {
		if b == ' ' || b == '\r' || b == '\n' {
			continue
		}
		passage, recent = append(passage, b), recent<<8|uint64(b)
		if recent*goldenRatio>>58 == 0 {
			if len(passage) >= shortest {
				hashes = append(hashes, xxhash.Sum64(passage))
			}
			passage = passage[:0]
		}
	}
	if len(passage) >= shortest || hashes == nil {
		hashes = append(hashes, xxhash.Sum64(passage))
	}
	slices.Sort(hashes)
	return hashes
}

func hashLines(text []byte) pieces {
	const shortest = 4
	var hashes pieces
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) >= shortest {
			hashes = append(hashes, xxhash.Sum64(line))
		}
	}
	slices.Sort(hashes)
	return hashes
}
