package discovery

import (
	"sync"

	"github.com/seawall/seawall/invoker"
	"github.com/seawall/seawall/registry"
)

// follower keeps one service's members in step with the registry.
type follower struct {
	pool    *Pool
	service *invoker.Service

	mu        sync.Mutex
	instances []registry.Instance
	endpoints map[string]*endpoint
	unlisted  bool // the registry lists nobody, and instances are those that still answer
}

// Follow gives service the providers that reg lists under name, for as long as the pool works.
func (p *Pool) Follow(reg registry.Registry, name string, service *invoker.Service) {
	f := &follower{pool: p, service: service}
	p.Go(func() { reg.Watch(p.ctx, name, f.update) })
}

func (f *follower) update(instances []registry.Instance) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unlisted = len(instances) == 0; !f.unlisted {
		f.instances = instances
	}
	f.apply()
}

func (f *follower) changed() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unlisted {
		f.apply()
	} else {
		f.service.Changed()
	}
}

// apply trusts an open connection over an empty registry, which may have lost its data. Providers
// that really left have said goodbye or hung up.
func (f *follower) apply() {
	old := f.endpoints
	f.endpoints = make(map[string]*endpoint, len(f.instances))
	var members []invoker.Member
	for _, inst := range f.instances {
		e := old[inst.Addr]
		if f.endpoints[inst.Addr] != nil || f.unlisted && (e == nil || !e.connected()) {
			continue
		}
		if e == nil {
			e = f.pool.acquire(inst.Addr, f)
		}
		f.endpoints[inst.Addr] = e
		placement := invoker.Placement{Tags: inst.Tags, Zone: inst.Zone, Weight: inst.Weight}
		members = append(members, invoker.Member{Addr: inst.Addr, Placement: placement, Provider: e})
	}
	f.service.SetMembers(members)
	for addr, e := range old {
		if f.endpoints[addr] == nil {
			f.pool.release(e, f)
		}
	}
}
