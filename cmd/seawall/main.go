// Seawall generates stubs for RPC contracts, and operates the services that use them. Run `seawall help`.
//
// It exits with 0 on success, 1 on failure, and 2 if the command line is wrong.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the command to end; a second one kills it.
	context.AfterFunc(ctx, stop)
	root := newRootCommand()
	root.SetArgs(os.Args[1:])
	code := execute(ctx, root)
	stop()
	os.Exit(code)
}
