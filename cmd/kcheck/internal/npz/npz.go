// Package npz reads and writes NumPy's .npz archives of numeric and record
// arrays. It never unpickles.
package npz

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"kcheck/cmd/kcheck/internal/atomicfile"
)

const suffix = ".npy"

// Read returns the arrays of the archive at path that have one of the given
// names, and the names of the rest, which it does not open.
func Read(path string, names []string) (arrays map[string]*Array, others []string, err error) {
	archive, err := zip.OpenReader(path)
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s is not an .npz archive, as numpy.savez writes: %w", path, err)
	}
	defer archive.Close()

	arrays = map[string]*Array{}
	for _, member := range archive.File {
		name := strings.TrimSuffix(member.Name, suffix)
		if !slices.Contains(names, name) {
			others = append(others, name)
		} else if arrays[name], err = readMember(member); err != nil {
			return nil, nil, fmt.Errorf("%s: cannot read `%s`: %w", path, name, err)
		}
	}
	return arrays, others, nil
}

func readMember(member *zip.File) (*Array, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readArray(r)
}

// Write replaces the file at path with an archive of the arrays, or else
// leaves it as it was.
func Write(path string, arrays map[string]*Array) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		for _, name := range slices.Sorted(maps.Keys(arrays)) {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: name + suffix, Method: zip.Store})
			if err == nil {
				err = writeArray(member, arrays[name])
			}
			if err != nil {
				return fmt.Errorf("`%s`: %w", name, err)
			}
		}
		return archive.Close()
	})
}
