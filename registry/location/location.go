// Package location opens the registry that a flag or SEAWALL_REGISTRY names. It is apart from package registry because
// it links Consul's client.
package location

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/registry/consul"
)

// Backend is a registry that also stores documents. Its String is its location.
type Backend interface {
	registry.Registry
	registry.Store
	fmt.Stringer
}

// Open opens "consul://host:port" or "dir:PATH". The spec "" means SEAWALL_REGISTRY or, without that, the default folder.
func Open(spec string) (Backend, error) {
	source := "registry"
	if spec = strings.TrimSpace(spec); spec == "" {
		source, spec = "SEAWALL_REGISTRY", cmp.Or(strings.TrimSpace(os.Getenv("SEAWALL_REGISTRY")), "dir:")
	}
	var backend Backend
	var err error
	switch scheme, rest, found := strings.Cut(spec, ":"); {
	case found && strings.EqualFold(scheme, "dir"):
		backend, err = openDir(strings.TrimSpace(rest))
	case strings.EqualFold(scheme, "consul") && strings.HasPrefix(rest, "//"):
		backend, err = openConsul(spec)
	default:
		err = fmt.Errorf("%q is neither consul://host:port nor dir:PATH", spec)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return backend, nil
}

func openDir(path string) (Backend, error) {
	// A shell leaves the tilde of dir:~/x alone.
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, rest)
	}
	return registry.Dir(path)
}

// openConsul keeps spec out of its errors, since a mistaken one may hold a token.
func openConsul(spec string) (Backend, error) {
	u, err := url.Parse(spec)
	if err != nil || u.User != nil || u.Fragment != "" || strings.Trim(u.Path, "/") != "" || !onlyFleet(u) {
		return nil, errors.New("write consul://host:port, with ?fleet=FLEET if need be; the token goes in CONSUL_HTTP_TOKEN")
	}
	cfg := consul.Config{Fleet: u.Query().Get("fleet")}
	if u.Host != "" {
		port := cmp.Or(u.Port(), "8500")
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return nil, fmt.Errorf("the port is %s, and must be from 1 to 65535", port)
		}
		cfg.Address = net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), port)
	}
	return consul.New(cfg)
}

// onlyFleet also refuses an empty fleet, such as an unset variable leaves: it would mean the default one.
func onlyFleet(u *url.URL) bool {
	query, err := url.ParseQuery(u.RawQuery)
	return err == nil && (len(query) == 0 || len(query) == 1 && len(query["fleet"]) == 1 && query.Get("fleet") != "")
}
