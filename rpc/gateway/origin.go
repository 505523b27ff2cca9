package gateway

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func checkOrigins(origins []string) error {
	for _, origin := range origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || strings.Contains(origin, "*") || !strings.EqualFold(origin, u.Scheme+"://"+u.Host) {
			return fmt.Errorf("%q is not an origin: write it as in https://shop.example, with no path", origin)
		}
	}
	return nil
}

// allowsOrigin refuses browsers, which name their page on every POST. Comparing that with Host would
// not do: a page can have its own name resolve to the gateway's address.
func (g *Gateway) allowsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return r.Method != http.MethodPost || r.Header.Get("Sec-Fetch-Site") == ""
	}
	return slices.ContainsFunc(g.config.Origins, func(allowed string) bool { return strings.EqualFold(allowed, origin) })
}

// allowsHost guards a GET, on which such a page shows nothing but its name. That name is a domain
// that a stranger could register: never an address, a single label or one under localhost.
func (g *Gateway) allowsHost(host string) bool {
	name := hostname(host)
	if net.ParseIP(name) != nil || !strings.Contains(name, ".") || strings.HasSuffix(name, ".localhost") {
		return true
	}
	return slices.ContainsFunc(g.config.Origins, func(origin string) bool {
		_, listed, _ := strings.Cut(origin, "://")
		return hostname(listed) == name
	})
}

func hostname(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }
