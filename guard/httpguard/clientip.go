package httpguard

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// clientIP returns the nearest address that is not a trusted proxy's. Each proxy appends its own peer
// to X-Forwarded-For, so whatever stands to the left of that address is the client's say-so.
func clientIP(r *http.Request, proxies []netip.Prefix) string {
	addr := parseAddr(r.RemoteAddr)
	if !addr.IsValid() {
		return ""
	}
	for _, line := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for line != "" {
			comma := strings.LastIndexByte(line, ',')
			if !slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(addr) }) {
				return addr.String()
			}
			hop := parseAddr(strings.TrimSpace(line[comma+1:]))
			if !hop.IsValid() {
				return addr.String()
			}
			addr, line = hop, line[:max(comma, 0)]
		}
	}
	return addr.String()
}

// parseAddr takes an address with or without a port. The result is invalid if text is neither.
func parseAddr(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	addr := withPort.Addr()
	if err != nil {
		addr, _ = netip.ParseAddr(text)
	}
	return addr.Unmap().WithZone("")
}
