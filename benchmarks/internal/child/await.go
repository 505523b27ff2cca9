package child

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seawall/seawall/registry"
)

const patience = 30 * time.Second

// Await polls until a child is ready. The last error is reported only if it never is.
func Await(what string, ready func() (bool, error)) error {
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		ok, err := ready()
		if ok {
			return nil
		}
		if time.Since(start) > patience {
			return errors.Join(fmt.Errorf("waited %v for %s", patience, what), err)
		}
	}
}

// AwaitListed waits until n providers have announced themselves.
func AwaitListed(reg registry.Registry, n int) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return Await("the providers to be listed", func() (bool, error) {
		listed, err := registry.List(ctx, reg, "")
		return len(listed) == n, err
	})
}
