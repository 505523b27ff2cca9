//go:build unix

package registry

import (
	"io/fs"
	"os"
	"syscall"
)

func othersCanWrite(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return info.Mode().Perm()&0o022 != 0 || ok && int(stat.Uid) != os.Geteuid()
}
