// Package download keeps a folder of published files. It fetches those that are missing, and
// checks each one whenever it is read.
//
// A file is checked in memory and then renamed into place, so processes may share a folder
// without locks: each sees a whole file or none.
package download

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/gunzip"
	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/headroom"
	"github.com/optzoo/optzoo/internal/usage"
)

// maxBytes bounds a download, a file and a member of an archive, which are held in memory.
const maxBytes = 1 << 30

// sumSuffix names the record, beside a file with no published checksum, of the one it had when first seen.
const sumSuffix = ".sha256"

// File is one published file.
type File struct {
	Name     string
	AtTop    string                     // its name at the top of the cache, if Name would say too little there
	SHA256   string                     // empty if none is published
	Unzipped string                     // the SHA-256 inside a .gz file, which also fits a copy that was zipped again, as Debian's are
	Check    func(content []byte) error // tests the structure; may be nil
}

// Bundle is the files of one data set, and where they come from.
type Bundle struct {
	Folder    string // inside the cache; files are also found at its top
	Files     []File
	Namesakes []File // another set's files of the same names

	URL     string // of the folder that has the archive, or else the files
	Archive File   // a .tar.gz or .zip that holds the files, if they come in one
	Module  Module // tried before the URL, if set
}

// URLs lists what there is to download.
func (b Bundle) URLs() []string {
	if b.Archive.Name != "" {
		return []string{b.URL + b.Archive.Name}
	}
	var urls []string
	for _, file := range b.Files {
		urls = append(urls, b.URL+file.Name)
	}
	return urls
}

// Content is a file that has passed its checks.
type Content struct {
	Path, SHA256 string
	Bytes        []byte
}

// Cache is a folder of data sets.
type Cache struct {
	Dir      string
	Mirror   string // the URL of a copy of such a folder, which replaces each bundle's URL
	Offline  bool
	Progress io.Writer // may be nil
}

// Folder is where the bundle's files are put.
func (c Cache) Folder(b Bundle) string { return filepath.Join(c.Dir, b.Folder) }

// Has reports whether all the bundle's files are there.
func (c Cache) Has(b Bundle) bool { return len(c.missing(b)) == 0 }

// Read fetches the files that are missing, then checks each file and passes it to use, in order.
func (c Cache) Read(ctx context.Context, b Bundle, use func(Content) error) error {
	if !c.Has(b) {
		if err := c.fetch(ctx, b); err != nil {
			return err
		}
	}
	for _, file := range b.Files {
		if err := ctx.Err(); err != nil {
			return err
		}
		path, _ := c.locate(b, file)
		content, err := readChecked(path, file)
		if err != nil {
			return err
		}
		if err := use(content); err != nil {
			return err
		}
		if file.SHA256 == "" && !exists(path+sumSuffix) {
			// The user put it there, perhaps in a folder that can only be read.
			_ = recordSum(path, content.SHA256)
		}
	}
	return nil
}

func (c Cache) missing(b Bundle) []File {
	return slices.DeleteFunc(slices.Clone(b.Files), func(file File) bool {
		_, found := c.locate(b, file)
		return found
	})
}

// locate looks in the bundle's folder and then at the top of the cache.
func (c Cache) locate(b Bundle, file File) (path string, found bool) {
	own, top := filepath.Join(c.Folder(b), file.Name), filepath.Join(c.Dir, cmp.Or(file.AtTop, file.Name))
	if exists(own) {
		return own, true
	}
	if exists(top) && !isAmong(top, b.Namesakes) {
		return top, true
	}
	return own, false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isAmong(path string, files []File) bool {
	return slices.ContainsFunc(files, func(file File) bool {
		if file.Name != filepath.Base(path) {
			return false
		}
		_, err := readChecked(path, file)
		return err == nil
	})
}

func readChecked(path string, file File) (Content, error) {
	damaged := func(cause error) error {
		return usage.Errorf("%s is cut off or corrupt: %w; delete it, and it will be fetched again", path, cause)
	}
	if info, err := os.Stat(path); err == nil {
		if info.Size() > maxBytes {
			return Content{}, damaged(errTooLarge)
		}
		if err := headroom.Require(path, info.Size()); err != nil {
			return Content{}, err
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Content{}, err
	}
	sum, err := file.verify(content)
	if err != nil {
		return Content{}, damaged(err)
	}
	if file.SHA256 == "" {
		record, err := os.ReadFile(path + sumSuffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Content{}, err
		}
		if err == nil && !bytes.HasPrefix(record, []byte(sum)) {
			return Content{}, usage.Errorf("%w\nIf you replaced it on purpose, delete %s instead",
				damaged(errors.New("it has changed since it was first read")), path+sumSuffix)
		}
	}
	return Content{Path: path, SHA256: sum, Bytes: content}, nil
}

// recordSum writes a file's record, in the form that sha256sum reads.
func recordSum(path, sum string) error {
	return put(path+sumSuffix, []byte(sum+"  "+filepath.Base(path)+"\n"))
}

func (f File) verify(content []byte) (sum string, err error) {
	if f.Check != nil {
		if err := f.Check(content); err != nil {
			return "", err
		}
	}
	sum = fmt.Sprintf("%x", sha256.Sum256(content))
	if f.SHA256 != "" && sum != f.SHA256 && !f.matchesUnzipped(content) {
		return "", fmt.Errorf("its SHA-256 is %s, not %s", sum, f.SHA256)
	}
	return cmp.Or(f.SHA256, sum), nil
}

func (f File) matchesUnzipped(content []byte) bool {
	unzipped, err := gunzip.NewReader(content)
	if f.Unzipped == "" || err != nil {
		return false
	}
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(unzipped, maxBytes))
	return err == nil && fmt.Sprintf("%x", hash.Sum(nil)) == f.Unzipped
}

// install checks content and puts it in the bundle's folder.
func (c Cache) install(b Bundle, file File, content []byte) error {
	sum, err := file.verify(content)
	if err != nil {
		return fmt.Errorf("%s arrived cut off or corrupt: %w", file.Name, err)
	}
	path := filepath.Join(c.Folder(b), file.Name)
	if file.SHA256 == "" {
		// The record is there before the file is.
		if err := recordSum(path, sum); err != nil {
			return err
		}
	}
	return put(path, content)
}

// put writes a file. Windows refuses to replace one that another process has just fetched and
// opened, which is as good.
func put(path string, content []byte) error {
	err := atomicfile.WriteBytes(path, content)
	if err != nil {
		if present, _ := os.ReadFile(path); bytes.Equal(present, content) {
			return nil
		}
	}
	return err
}

var errTooLarge = errors.New("it is larger than the limit of 1 GiB")

func readLimited(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(content) > maxBytes {
		return nil, errTooLarge
	}
	return content, err
}
