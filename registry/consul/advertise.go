package consul

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
)

var errLoopback = errors.New("other hosts use this Consul, and cannot reach a loopback address")

// position is where this process stands in relation to Consul.
type position struct {
	local   netip.Addr // this end of the connection to the agent; invalid on a Unix socket
	servers []string   // the cluster's servers, as host:port
}

// locate needs no ACL permission.
func (r *Registry) locate(ctx context.Context) (position, error) {
	var local atomic.Pointer[net.TCPAddr]
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		addr, _ := info.Conn.LocalAddr().(*net.TCPAddr)
		local.Store(addr)
	}})
	servers, err := r.client.Status().PeersWithQueryOptions(query(ctx))
	if err == nil && len(servers) == 0 {
		err = errors.New("the Consul cluster has no servers yet")
	}
	return position{local.Load().AddrPort().Addr().Unmap(), servers}, err
}

// advertise returns the host to register for addr. "" leaves it to Consul, which gives the address of the agent's node.
func (p position) advertise(addr string) (string, error) {
	host, _, _ := net.SplitHostPort(addr)
	remoteAgent := p.local.IsValid() && !p.local.IsLoopback()
	unspecified := host == "" || net.ParseIP(host).IsUnspecified()
	switch {
	case unspecified && remoteAgent:
		return p.local.String(), nil
	case unspecified:
		return "", nil
	case isLoopback(addr) && (remoteAgent || slices.ContainsFunc(p.servers, func(s string) bool { return !isLoopback(s) })):
		return "", fmt.Errorf(`%w such as %s: listen on ":PORT", or advertise an address that they can reach`, errLoopback, addr)
	}
	return host, nil
}

func isLoopback(addr string) bool {
	host, _, _ := net.SplitHostPort(addr)
	name := "." + strings.ToLower(strings.TrimSuffix(host, "."))
	return net.ParseIP(host).IsLoopback() || strings.HasSuffix(name, ".localhost")
}
