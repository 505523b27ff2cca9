// Package consul is the production registry: providers are instances of one Consul service, and documents live in
// Consul's KV store. Discovery goes on while Consul is down, and mends itself when Consul comes back empty.
package consul

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/registry/internal/feed"
)

const (
	requestTimeout = 10 * time.Second
	// maxConnections is far below the 200 that Consul allows each client address, which other processes share.
	maxConnections = 8
	defaultTTL     = 10 * time.Second
)

// Config says how to reach Consul. What is left empty comes from the usual CONSUL_* environment variables.
type Config struct {
	// Address is host:port, or a URL with the scheme http, https or unix. The default is localhost:8500.
	Address string
	// Token is the ACL token.
	Token string
	// TLS turns on HTTPS with these settings, in place of the environment's.
	TLS *tls.Config
	// Fleet names the Consul service and the KV folder: lower-case letters, digits and dashes. Fleets with different
	// names do not see each other. The default is "seawall".
	Fleet string
	// TTL is how long a provider stays listed after its last heartbeat. The default is 10 s and the least is 1 s.
	TTL time.Duration
	// Logger gets the errors that are ridden out. The default is slog's.
	Logger *slog.Logger
}

// Registry is a registry.Registry and a registry.Store. It needs no closing: it has connections and goroutines only
// while it is in use.
type Registry struct {
	client    *api.Client
	transport *http.Transport
	dialer    dialer
	users     feed.Shared
	location  string
	fleet     string
	ttl       time.Duration
	grace     time.Duration
	troubles  *feed.Troubles
	roster    *feed.Roster[registry.Instance]
	store     registry.Store
}

// New returns a Registry. It does not contact Consul, which need not be up yet.
func New(cfg Config) (*Registry, error) {
	r := &Registry{fleet: cmp.Or(cfg.Fleet, "seawall"), ttl: cmp.Or(cfg.TTL, defaultTTL), grace: defaultGrace}
	if strings.Trim(r.fleet, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return nil, fmt.Errorf("consul: the fleet %q may hold only lower-case letters, digits and dashes", r.fleet)
	}
	if r.ttl < time.Second {
		return nil, fmt.Errorf("consul: TTL is %v, and the least is 1s", r.ttl)
	}
	if err := r.connect(cfg); err != nil {
		return nil, fmt.Errorf("consul: %w", err)
	}
	r.troubles = &feed.Troubles{Log: cmp.Or(cfg.Logger, slog.Default()).With("registry", r.location)}
	r.roster = feed.NewRoster(r.newCatalog, func(i registry.Instance) []string { return i.Services }, r.troubles)
	r.store = registry.NewStore(kvCells{r}, r.troubles.Log)
	return r, nil
}

func (r *Registry) connect(cfg Config) error {
	conf := api.DefaultConfig()
	conf.Address = cmp.Or(strings.TrimSpace(cfg.Address), conf.Address)
	if cfg.Token != "" {
		conf.Token, conf.TokenFile = cfg.Token, ""
	}
	r.transport = conf.Transport
	r.transport.DialContext = r.dialer.dial
	r.transport.MaxConnsPerHost, r.transport.MaxIdleConnsPerHost = maxConnections, maxConnections
	if cfg.TLS != nil {
		conf.Scheme, r.transport.TLSClientConfig = "https", cfg.TLS.Clone()
	}
	// Left to the client, a socket would get a transport of its own, without the limits above.
	socket, local := strings.CutPrefix(conf.Address, "unix://")
	if local {
		conf.Address, r.dialer.socket = "localhost", socket
	}
	var err error
	if conf.HttpClient, err = api.NewHttpClient(r.transport, conf.TLSConfig); err != nil {
		return fmt.Errorf("setting up TLS: %w", err)
	}
	conf.HttpClient.Timeout = requestTimeout
	if r.client, err = api.NewClient(conf); err != nil {
		return err
	}
	if r.location = "consul://" + conf.Address; local {
		r.location = "consul://" + socket
	}
	if cfg.Fleet != "" {
		r.location += "?fleet=" + cfg.Fleet
	}
	return nil
}

// String returns Consul's location, as "consul://host:port".
func (r *Registry) String() string { return r.location }

// hold keeps idle connections open until the last holder's release.
func (r *Registry) hold() (release func()) {
	return r.users.Join(func(ctx context.Context) {
		<-ctx.Done()
		r.transport.CloseIdleConnections()
	})
}

// Watch implements registry.Registry. All watches share one blocking query.
func (r *Registry) Watch(ctx context.Context, service string, update func([]registry.Instance)) {
	defer r.hold()()
	r.roster.Watch(ctx, service, update)
}

func query(ctx context.Context) *api.QueryOptions { return new(api.QueryOptions).WithContext(ctx) }
