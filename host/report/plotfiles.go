package report

import (
	"os"
	"path/filepath"

	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/usage"
)

// PlotFormat is a kind of file that a plot can be saved as.
type PlotFormat string

// The plot formats, which are also the files' extensions.
const (
	SVG PlotFormat = "svg"
	PDF PlotFormat = "pdf"
)

// PlotFormats lists the names of the plot formats.
func PlotFormats() []string { return []string{string(SVG), string(PDF)} }

// Check refuses a plot format that does not exist.
func (f PlotFormat) Check() error { return usage.Among("plot format", PlotFormats(), string(f)) }

// SavePlots writes each plot of the HTML page to a file of its own in dir, and returns the files' paths.
func (r *Report) SavePlots(dir string, format PlotFormat) ([]string, error) {
	if err := format.Check(); err != nil {
		return nil, err
	}
	chosen, err := r.gallery()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range chosen.plots {
		write := p.WriteSVG
		if format == PDF {
			write = p.WritePDF
		}
		path := filepath.Join(dir, p.file+"."+string(format))
		if err := atomicfile.Write(path, write); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
