package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/gunzip"
	"github.com/optzoo/optzoo/internal/usage"
)

// unpack installs the missing files from the bundle's archive. Members are picked by their base
// name, and no path in the archive is ever written to.
func (c Cache) unpack(b Bundle, archive []byte) error {
	wanted := c.missing(b)
	var installErr error
	visit := func(name string, member io.Reader) error {
		i := slices.IndexFunc(wanted, func(file File) bool { return file.Name == path.Base(name) })
		if i < 0 {
			return nil
		}
		content, err := readLimited(member)
		if err != nil {
			return err
		}
		installErr = c.install(b, wanted[i], content)
		wanted = slices.Delete(wanted, i, i+1)
		return installErr
	}
	walk := walkTar
	if path.Ext(b.Archive.Name) == ".zip" {
		walk = walkZip
	}
	err := walk(archive, visit)
	switch {
	case installErr != nil:
		return fmt.Errorf("unpacking %s: %w", b.Archive.Name, installErr)
	case err != nil:
		return usage.Errorf("%s is cut off or corrupt: %w", b.Archive.Name, err)
	case len(wanted) > 0:
		return usage.Errorf("%s does not hold %s", b.Archive.Name, wanted[0].Name)
	}
	return nil
}

func walkTar(archive []byte, visit func(name string, member io.Reader) error) error {
	unzipped, err := gunzip.NewReader(archive)
	if err != nil {
		return err
	}
	members := tar.NewReader(unzipped)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(header.Name, members); err != nil {
			return err
		}
	}
}

func walkZip(archive []byte, visit func(name string, member io.Reader) error) error {
	members, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	for _, file := range members.File {
		member, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(visit(file.Name, member), member.Close()); err != nil {
			return err
		}
	}
	return nil
}
