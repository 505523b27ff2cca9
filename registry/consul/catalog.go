package consul

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/registry/internal/feed"
)

const (
	// defaultGrace is how long known providers have, after a disruption, to register again or send a heartbeat.
	defaultGrace = 10 * time.Second
	// maxGraces in a row end the waiting. Behind a proxy that closes every connection, each look seems to follow a restart.
	maxGraces = 3
)

// catalog is the feed.Source of a Registry.
type catalog struct {
	*Registry
	disrupted atomic.Bool // since the last Read
	waiting   atomic.Bool // some instance is listed only by grace

	index     uint64
	epoch     uint64 // the dialer's, at the last fetch
	listed    listing
	live      map[string]registry.Instance
	unseen    map[string]bool // live at the last disruption, and not listed since
	graceEnds time.Time
	waited    time.Duration // without a break, and while Consul answered
	lastRead  time.Time
	ignored   map[string]bool // entries that cannot be read, each logged once
}

// listing is what Consul says, by instance ID.
type listing map[string]listed

type listed struct {
	registry.Instance
	status string
}

func (l listed) healthy() bool { return l.status == api.HealthPassing || l.status == api.HealthWarning }

func (r *Registry) newCatalog() feed.Source[registry.Instance] { return &catalog{Registry: r} }

// askIndex queries the service with a filter that nothing passes, for the index alone.
func (c *catalog) askIndex(q *api.QueryOptions) (*api.QueryMeta, error) {
	q.Filter = `Service.ID == ""`
	_, meta, err := c.client.Health().Service(c.fleet, "", false, q)
	return meta, err
}

func (c *catalog) Notify(ctx context.Context, changed func()) {
	task := c.troubles.Task("watching providers")
	defer task.End()
	c.block(ctx, c.askIndex, func(r round) {
		task.Note(ctx, r.err)
		if r.disrupted {
			c.disrupted.Store(true)
		}
		if r.changed || c.waiting.Load() {
			changed()
		}
	})
}

func (c *catalog) Read(ctx context.Context) (map[string]registry.Instance, error) {
	disrupted, err := c.fetch(ctx)
	if err != nil {
		c.disrupted.Store(true)
		return nil, err
	}
	if c.waiting.Load() {
		c.waited += min(time.Since(c.lastRead), blockTimeout)
	} else {
		c.waited = 0
	}
	c.lastRead = time.Now()
	if disrupted && len(c.live) > 0 {
		c.graceEnds = time.Now().Add(c.grace)
		c.unseen = make(map[string]bool, len(c.live))
		for id := range c.live {
			c.unseen[id] = true
		}
	}

	live := make(map[string]registry.Instance, len(c.listed))
	for id, entry := range c.listed {
		delete(c.unseen, id)
		if entry.healthy() {
			live[id] = entry.Instance
		}
	}
	healthy := len(live)
	if time.Now().Before(c.graceEnds) && c.waited < maxGraces*c.grace {
		// Consul may have forgotten a provider, or missed its heartbeats. One that it has listed since and lists no
		// longer has really withdrawn.
		for id, inst := range c.live {
			if c.unseen[id] || c.listed[id].status == api.HealthCritical {
				live[id] = inst
			}
		}
	}
	c.live = live
	c.waiting.Store(len(live) > healthy)
	return live, nil
}

// fetch brings c.listed up to date, and reports whether Consul may have lost data since the last time.
func (c *catalog) fetch(ctx context.Context) (disrupted bool, err error) {
	if c.listed != nil {
		meta, err := c.askIndex(query(ctx))
		if err != nil || meta.LastIndex == c.index && !c.disrupted.Load() && c.dialer.epoch.Load() == c.epoch {
			return false, err
		}
	}
	disrupted = c.disrupted.Swap(false)
	entries, meta, err := c.client.Health().Service(c.fleet, "", false, query(ctx))
	if err != nil {
		return false, err
	}
	epoch := c.dialer.epoch.Load()
	if len(entries) == 0 && (c.listed == nil || len(c.listed) > 0) {
		if err := c.checkMayRead(ctx); err != nil {
			return false, err
		}
	}
	disrupted = disrupted || c.disrupted.Load() || epoch != c.epoch || meta.LastIndex < c.index
	c.index, c.epoch, c.listed = meta.LastIndex, epoch, c.parse(entries)
	return disrupted, nil
}

func (c *catalog) parse(entries []*api.ServiceEntry) listing {
	all := make(listing, len(entries))
	logged := c.ignored
	c.ignored = map[string]bool{}
	for _, e := range entries {
		inst, err := instanceOf(e)
		if err != nil {
			if c.ignored[e.Service.ID] = true; !logged[e.Service.ID] {
				c.troubles.Log.Warn("seawall: ignoring an instance", "id", e.Service.ID, "node", e.Node.Node, "error", err)
			}
			continue
		}
		// A provider that has moved to another agent is listed twice for a while.
		if !all[inst.ID].healthy() {
			all[inst.ID] = listed{inst, e.Checks.AggregatedStatus()}
		}
	}
	return all
}

// checkMayRead tells "no providers" from "no permission", for which Consul also answers with an empty list.
func (c *catalog) checkMayRead(ctx context.Context) error {
	_, _, err := c.client.Agent().AgentHealthServiceByNameOpts(c.fleet, query(ctx))
	// This call drops the status of a refusal, and tries to read its text as JSON.
	if _, refused := errors.AsType[*json.SyntaxError](err); refused {
		return fmt.Errorf(`the agent refused to show the service: the ACL token needs service %q { policy = "read" }`, c.fleet)
	}
	if err != nil {
		return err
	}
	nodes, _, err := c.client.Catalog().Nodes(query(ctx))
	if err == nil && len(nodes) == 0 {
		return errors.New(`no node is visible in Consul: the ACL token needs node_prefix "" { policy = "read" }`)
	}
	return err
}
