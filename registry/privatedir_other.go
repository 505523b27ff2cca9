//go:build !unix

package registry

import "io/fs"

// othersCanWrite cannot tell from a mode here: the folder inherits its parent's access list.
func othersCanWrite(fs.FileInfo) bool { return false }
