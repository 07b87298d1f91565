//go:build !windows

package atomicfile

import (
	"io"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"
)

// partialName matches renameio's names: a dot, the file's name and 63 random bits in decimal.
var partialName = regexp.MustCompile(`^\..+\d{15}$`)

func replace(path string, fill func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), // not TMPDIR, whose group and access lists the file would keep
		renameio.WithPermissions(0o666),          // less the umask, so that a team can share a result folder
		renameio.WithExistingPermissions(),
	)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := fill(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
