package atomicfile

import (
	"bytes"
	"io"
	"regexp"

	"github.com/moby/sys/atomicwriter"
)

// partialName matches atomicwriter's names.
var partialName = regexp.MustCompile(`^\.tmp-.+\d$`)

// replace uses atomicwriter, as renameio has no Windows build. That library can't abandon a file
// that it has begun, so the content is gathered first.
func replace(path string, fill func(io.Writer) error) error {
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, content.Bytes(), 0o666)
}
