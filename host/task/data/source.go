package data

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/optzoo/optzoo/host/task/data/download"
)

// Source says where built-in data sets are kept, and whether missing ones may be fetched.
// An empty Dir means DefaultDir. Progress also takes the notes on the data.
type Source download.Cache

// DefaultDir is $OPTZOO_DATA, or else a folder in the user's cache, or else one in the working folder.
func DefaultDir() string {
	if dir := os.Getenv("OPTZOO_DATA"); dir != "" {
		return dir
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "optzoo-data"
	}
	return filepath.Join(cache, "optzoo", "data")
}

func (s Source) cache() download.Cache {
	if s.Dir == "" {
		s.Dir = DefaultDir()
	}
	return download.Cache(s)
}

// Folder is where source keeps the set's files.
func (d Dataset) Folder(source Source) string { return source.cache().Folder(d.files) }

// Present reports whether source has all the set's files. It doesn't check them, as Fetch does.
func (d Dataset) Present(source Source) bool { return source.cache().Has(d.files) }

// Fetch gets the files that source lacks, and checks them all.
func (d Dataset) Fetch(ctx context.Context, source Source) error {
	return d.eachFile(ctx, source, func(download.Content) error { return nil })
}

func (d Dataset) eachFile(ctx context.Context, source Source, use func(download.Content) error) error {
	if err := source.cache().Read(ctx, d.files, use); err != nil {
		return fmt.Errorf("data set %s: %w", d.Name, err)
	}
	return nil
}

func (d Dataset) open(ctx context.Context, source Source, recipe Recipe) (examples *Examples, err error) {
	switch {
	case d.generate != nil:
		examples = d.generate(recipe.Input)
	case d.text != nil:
		examples, err = d.readText(ctx, source, recipe)
	case d.pictures != nil:
		examples, err = d.readPictures(ctx, source)
	default:
		err = d.eachFile(ctx, source, func(file download.Content) (err error) {
			examples, err = d.table.read(file, recipe)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	examples.name = d.Name
	return examples, nil
}
