package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/task/data/numpy"
	"github.com/optzoo/optzoo/internal/usage"
)

// bzip2Method is the zip format's number for that compression.
const bzip2Method = 12

// readArchive reads a .npz file. An array x gives the column x, or the columns x[0], x[1] and so on.
func readArchive(file string, content []byte, columns Columns) (*Table, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, usage.Errorf("%s is cut off, damaged or not from numpy.savez: %w", file, err)
	}
	archive.RegisterDecompressor(bzip2Method, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	members, rename, err := membersFor(columns.Split, archive.File)
	if err != nil {
		return nil, usage.Errorf("%s: %w", file, err)
	}
	unread := unreadArrays(members, columns, rename)

	a := newArrays(file)
	var size int64
	for _, m := range members {
		if unread[m.name] {
			a.groups[m.name] = []string{}
			continue
		}
		size += int64(min(m.UncompressedSize64, MaxBytes+1))
		if err := checkSize(file+", unpacked,", size); err != nil {
			return nil, err
		}
		if err := a.includeMember(m); err != nil {
			return nil, usage.Errorf("%s: array %q: %w", file, m.stored(), err)
		}
	}
	return a.read(columns, func(name string) []string {
		if group, found := a.groups[spelledAs(rename(name), a.groups)]; found {
			return group
		}
		return []string{name}
	})
}

// member is an array in a .npz file.
type member struct {
	*zip.File
	name string // without the word for its split
}

func (m member) stored() string { return strings.TrimSuffix(m.Name, ".npy") }

var splitWord = regexp.MustCompile(`(?i)^(train|test|val|valid|validation)_|_(train|test|val|valid|validation)$`)

func cutSplit(name string) (rest, split string) {
	word := strings.ToLower(strings.Trim(splitWord.FindString(name), "_"))
	if strings.HasPrefix(word, "val") {
		word = "validation"
	}
	return splitWord.ReplaceAllString(name, ""), word
}

// membersFor picks one split's arrays from a file that has names such as x_train and x_test, and all
// from any other. rename turns a task's name for an array into the member's.
func membersFor(split string, files []*zip.File) (members []member, rename func(string) string, err error) {
	bySplit, names := map[string][]member{}, map[string]bool{}
	marked := 0
	for _, file := range files {
		plain := member{File: file}
		plain.name = plain.stored()
		members = append(members, plain)

		name, word := cutSplit(plain.name)
		if word != "" {
			marked++
		}
		names[name] = true
		word = cmp.Or(word, "train")
		bySplit[word] = append(bySplit[word], member{file, name})
	}
	switch {
	case len(files) == 0:
		return nil, nil, errors.New("it holds no arrays")
	case len(names) == len(files) && marked < len(files):
		return members, func(name string) string { return name }, nil
	}
	splits := slices.Sorted(maps.Keys(bySplit))
	if split = cmp.Or(split, "train"); len(splits) == 1 {
		split = splits[0]
	}
	if bySplit[split] == nil {
		return nil, nil, fmt.Errorf("it has arrays for %s, but none for %s", strings.Join(splits, " and "), split)
	}
	return bySplit[split], func(name string) string {
		if rest, word := cutSplit(name); word == split {
			return rest
		}
		return name
	}, nil
}

// unreadArrays finds the arrays that the task has no use for, which may have any type and shape.
func unreadArrays(members []member, columns Columns, rename func(string) string) map[string]bool {
	unread := map[string]bool{}
	for _, m := range members {
		unread[m.name] = columns.Inputs != nil
	}
	for _, name := range columns.Drop {
		unread[spelledAs(rename(name), unread)] = true
	}
	for _, column := range slices.Concat(columns.Inputs, columns.Targets) {
		array, _, _ := strings.Cut(column, "[")
		for _, name := range []string{array, column} {
			unread[spelledAs(rename(name), unread)] = false
		}
	}
	return unread
}

// spelledAs gives the key that is name, as written or else in another letter case. Failing that it gives name.
func spelledAs[T any](name string, known map[string]T) string {
	if _, found := known[name]; !found {
		for _, other := range []string{strings.ToLower(name), strings.ToUpper(name)} {
			if _, found := known[other]; found {
				return other
			}
		}
	}
	return name
}

func (a *arrays) includeMember(m member) error {
	content, err := m.Open()
	if err != nil {
		return fmt.Errorf("%w; save the file again with numpy.savez", err)
	}
	defer func() { _ = content.Close() }()
	array, err := numpy.Open(content, int64(m.UncompressedSize64))
	if err != nil {
		return fmt.Errorf("%w; or leave it out with drop", err)
	}
	if err := a.include(m.name, array); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, content); err != nil { // the checksum is compared at the end
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}
