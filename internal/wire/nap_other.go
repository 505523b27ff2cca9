//go:build !linux || go1.28

package wire

import "time"

func nap(d time.Duration) { time.Sleep(d) }
