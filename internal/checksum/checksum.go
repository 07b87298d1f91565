// Package checksum hashes the files of a program, so that stored results can be tied to them.
package checksum

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// File returns the SHA-256 of a file.
func File(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Set holds a checksum for each of a program's files, by its path.
type Set map[string]string

// Files reads a file once, however many of the paths lead to it.
func Files(paths []string) (Set, error) {
	set := Set{}
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("it names %s among its files, which is not a plain file", path)
		}
		if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		seen = append(seen, info)
		if set[path], err = File(path); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// Hash covers the files' content alone, so a program that is moved keeps its results.
func (s Set) Hash() string {
	sums := slices.Sorted(maps.Values(s))
	if len(sums) == 1 {
		return sums[0]
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(sums, ""))))
}

// Paths returns the files in order.
func (s Set) Paths() []string { return slices.Sorted(maps.Keys(s)) }

// Edited returns a file that now has other content, if there is one.
func (s Set) Edited() (path string, found bool) {
	for _, path := range s.Paths() {
		if sum, err := File(path); err == nil && sum != s[path] {
			return path, true
		}
	}
	return "", false
}
