package data

import (
	"context"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/download"
	"github.com/optzoo/optzoo/host/task/data/gunzip"
	"github.com/optzoo/optzoo/host/task/data/idx"
	"github.com/optzoo/optzoo/internal/headroom"
	"github.com/optzoo/optzoo/internal/usage"
)

// pictures describes a published set of labelled images. Its test rows are in its last files.
type pictures struct {
	shape          []int
	classes        int
	rows, testRows int

	// A CIFAR record is this many bytes, the last of them the class, and then an image.
	// It is 0 for gzipped IDX files, which hold either images or labels.
	labelBytes int
}

func (d Dataset) readPictures(ctx context.Context, source Source) (*Examples, error) {
	p, width := d.pictures, product(d.pictures.shape)
	if err := headroom.Require(d.Name, int64(p.rows*width)); err != nil {
		return nil, err
	}
	e := &Examples{rows: p.rows, testRows: p.testRows, width: width, shape: p.shape, pixels: make([]byte, 0, p.rows*width), classes: p.classes}
	add := p.addIDX
	if p.labelBytes > 0 {
		add = p.addCIFAR
	}
	err := d.eachFile(ctx, source, func(file download.Content) error {
		e.checksum += file.SHA256
		if err := add(e, file.Bytes); err != nil {
			return usage.Errorf("%s: %w", file.Path, err)
		}
		return nil
	})
	if err == nil && (len(e.labels) != p.rows || len(e.pixels) != p.rows*width) {
		err = usage.Errorf("found %d images and %d labels, where %d belong", len(e.pixels)/width, len(e.labels), p.rows)
	}
	return e, err
}

func (p *pictures) addIDX(e *Examples, content []byte) error {
	unzipped, err := gunzip.NewReader(content)
	if err != nil {
		return err
	}
	shape, values, err := idx.Read(unzipped)
	switch {
	case err != nil:
		return err
	case len(shape) == 1:
		return p.addLabels(e, values)
	case !slices.Equal(shape[1:], p.shape[1:]):
		return fmt.Errorf("holds images of shape %v, not %v", shape[1:], p.shape[1:])
	}
	e.pixels = append(e.pixels, values...)
	return nil
}

func (p *pictures) addCIFAR(e *Examples, content []byte) error {
	size := p.labelBytes + e.width
	if len(content)%size != 0 {
		return fmt.Errorf("ends inside a record of %d bytes", size)
	}
	for record := range slices.Chunk(content, size) {
		if err := p.addLabels(e, record[p.labelBytes-1:p.labelBytes]); err != nil {
			return err
		}
		e.pixels = append(e.pixels, record[p.labelBytes:]...)
	}
	return nil
}

func (p *pictures) addLabels(e *Examples, labels []byte) error {
	for _, label := range labels {
		if int(label) >= p.classes {
			return fmt.Errorf("holds the label %d, in a set of %d classes", label, p.classes)
		}
		e.labels = append(e.labels, int32(label))
	}
	return nil
}

// checkCIFAR100 tests a file by its structure, as only the archive has a published checksum:
// every class has the same number of records, and belongs to one of 20 coarse classes.
func checkCIFAR100(perClass int) func([]byte) error {
	const classes, coarseClasses, size = 100, 20, 2 + 3*32*32
	return func(content []byte) error {
		if len(content) != classes*perClass*size {
			return fmt.Errorf("it has %d bytes, not %d", len(content), classes*perClass*size)
		}
		var counts [classes]int
		var coarseOf [classes]byte
		for record := range classes * perClass {
			coarse, fine := content[record*size], content[record*size+1]
			if coarse >= coarseClasses || fine >= classes || counts[fine] == perClass || counts[fine] > 0 && coarseOf[fine] != coarse {
				return fmt.Errorf("the labels of record %d don't fit the others", record+1)
			}
			counts[fine]++
			coarseOf[fine] = coarse
		}
		return nil
	}
}
