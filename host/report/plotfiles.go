package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/optzoo/optzoo/host/atomicfile"
	"github.com/optzoo/optzoo/host/usage"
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
func (f PlotFormat) Check() error {
	if f != SVG && f != PDF {
		return usage.Unknown("plot format", string(f), PlotFormats())
	}
	return nil
}

// SavePlots writes each plot of the HTML page to a file of its own in dir, and returns the files' paths.
func (r *Report) SavePlots(dir string, format PlotFormat) ([]string, error) {
	if err := format.Check(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	var plots []plot
	for _, task := range r.study.Tasks {
		plots = append(plots, r.taskPlots(task)...)
	}
	var paths []string
	names := fileNames{}
	for _, p := range append(plots, r.profilePlots()...) {
		write := p.WriteSVG
		if format == PDF {
			write = p.WritePDF
		}
		path := filepath.Join(dir, names.claim(p.subject)+"."+string(format))
		if err := atomicfile.Write(path, write); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// fileNames counts the uses of each name.
type fileNames map[string]int

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// claim makes a name of lower-case letters, digits and dashes, which any file
// system and shell takes as it is. Subjects that come out alike get "_2", "_3" and so on.
func (f fileNames) claim(subject []string) string {
	const longestPart = 48
	parts := make([]string, len(subject))
	for i, part := range subject {
		part = notAlphanumeric.ReplaceAllString(strings.ToLower(part), "-")
		parts[i] = strings.Trim(part[:min(len(part), longestPart)], "-")
		if parts[i] == "" {
			parts[i] = "x"
		}
	}
	name := strings.Join(parts, "-")
	f[name]++
	if f[name] > 1 {
		return fmt.Sprintf("%s_%d", name, f[name])
	}
	return name
}
