package httpguard

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// attributes reads the values that `per` names from a request, incoming or outgoing.
type attributes struct {
	request *http.Request
	route   Route
	proxies []netip.Prefix
}

func (a *attributes) Attribute(source, name string) (string, bool) {
	var value string
	switch r := a.request; source {
	case "ip":
		value = clientIP(r, a.proxies)
	case "host":
		value = hostName(r)
	case "header":
		if value = r.Header.Get(name); strings.EqualFold(name, "Host") {
			value = hostName(r) // net/http moves it out of Header
		}
	case "query":
		value = queryValue(r.URL.RawQuery, name)
	case "cookie":
		if cookie, err := r.Cookie(name); err == nil {
			value = cookie.Value
		}
	case "path":
		if a.route.Params != nil {
			value = a.route.Params.Param(name)
		} else if value = r.PathValue(name); value == "" {
			value = pathValue(a.route.Path, r.URL.EscapedPath(), name)
		}
	}
	return value, value != ""
}

// hostName drops the port, the letter case and a final dot, none of which makes another host.
func hostName(r *http.Request) string {
	u := url.URL{Host: r.Host}
	if u.Host == "" {
		u.Host = r.URL.Host
	}
	return strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
}

// queryValue is URL.Query().Get(name) without building the map.
func queryValue(query, name string) string {
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		if key, err := url.QueryUnescape(key); err != nil || key != name || strings.Contains(pair, ";") {
			continue
		}
		if value, err := url.QueryUnescape(value); err == nil {
			return value
		}
	}
	return ""
}

// pathValue is Request.PathValue for a request that its mux has yet to dispatch.
func pathValue(pattern, escapedPath, name string) string {
	rest := cleanPath(escapedPath)
	for segment := range strings.SplitSeq(pattern, "/") {
		value, after, _ := strings.Cut(rest, "/")
		wildcard, ok := strings.CutPrefix(segment, "{")
		if kind, found := strings.CutPrefix(wildcard, name); ok && found && (kind == "}" || kind == "...}") {
			if kind != "}" {
				value = rest
			}
			value, _ = url.PathUnescape(value) // EscapedPath is always well formed
			return value
		}
		rest = after
	}
	return ""
}
