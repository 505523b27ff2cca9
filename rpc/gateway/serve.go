package gateway

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	maxHeaderBytes = 64 << 10
	idleTimeout    = 2 * time.Minute
	drainTimeout   = 10 * time.Second
)

// Serve runs an HTTP server with nothing but the gateway in it, and closes the listener. When ctx ends
// it gives requests 10 s to finish, and returns nil.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: g, ReadHeaderTimeout: g.config.ClientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(g.config.Logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		g.config.Logger.Warn("seawall: the gateway breaks off the requests that are still running", "after", drainTimeout)
	}
	<-failed
	return nil
}
