package registry

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// partialSuffix marks a file that is still being written.
const partialSuffix = ".tmp"

// privateDir is a folder that only this user can write to: whoever can, can redirect calls and change rules.
// It is checked at each use, since it may be deleted and made again at any time.
type privateDir string

func (d privateDir) file(name string) string { return filepath.Join(string(d), name) }

func (d privateDir) create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return d.check()
}

func (d privateDir) check() error {
	info, err := os.Stat(string(d))
	if err == nil && othersCanWrite(info) {
		return fmt.Errorf("other users can write to %s: it must be yours, with mode 700", d)
	}
	return err
}

// list describes the regular files. A missing folder is empty.
func (d privateDir) list() (map[string]fs.FileInfo, error) {
	var entries []fs.DirEntry
	err := d.check()
	if err == nil {
		entries, err = os.ReadDir(string(d))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	infos := make(map[string]fs.FileInfo, len(entries))
	for _, e := range entries {
		if info, err := e.Info(); err == nil && info.Mode().IsRegular() {
			infos[e.Name()] = info
		}
	}
	return infos, nil
}

// write replaces a file in one step. A durable one is whole even after a power cut.
func (d privateDir) write(name string, data []byte, durable bool) error {
	if err := d.create(); err != nil {
		return err
	}
	partial, err := os.CreateTemp(string(d), entryPrefix+"*"+partialSuffix)
	if err != nil {
		return err
	}
	if _, err = partial.Write(data); err == nil && durable {
		err = partial.Sync()
	}
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), d.file(name))
	}
	if err != nil {
		_ = os.Remove(partial.Name())
	}
	return err
}

func unchanged(a, b fs.FileInfo) bool {
	return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && os.SameFile(a, b)
}
