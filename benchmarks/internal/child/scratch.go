package child

import (
	"os"
	"os/signal"
	"syscall"
)

// Scratch makes a temporary folder. It is removed by the returned function, or when an interrupt ends the program.
func Scratch() (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", "seawall-benchmark-"); err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupted
		remove()
		os.Exit(130)
	}()
	return dir, remove, nil
}
