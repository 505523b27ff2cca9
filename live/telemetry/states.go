package telemetry

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/rpc"
)

// census counts things by their state. Every state is reported, so a series falls to zero and does
// not vanish.
type census struct {
	states []string
	byRule bool
	counts map[owner]map[string]int64
}

type owner struct{ resource, rule string }

func (c *census) count(of owner, state string) { c.enrol(of)[state]++ }

func (c *census) enrol(of owner) map[string]int64 {
	if c.counts[of] == nil {
		c.counts[of] = map[string]int64{}
	}
	return c.counts[of]
}

func (r *reading) addStates(name, unit, help string, c census) {
	var all points
	for of, counts := range c.counts {
		for _, state := range c.states {
			labels := []attribute.KeyValue{attribute.String("resource", of.resource), attribute.String("state", state)}
			if c.byRule {
				labels = append(labels, attribute.String("rule", of.rule))
			}
			all = append(all, r.point(attribute.NewSet(labels...), counts[state]))
		}
	}
	r.add(name, unit, help, len(all), metricdata.Gauge[int64]{DataPoints: all})
}

// methodBreaker is the rule under which the guard counts the refusals of an RPC method's own breaker.
const methodBreaker = "breaker"

func (m *Metrics) breakers(stats guard.Snapshot, methods []rpc.MethodStatus) census {
	c := census{states: []string{"closed", "open", "half-open", "forced-open"}, byRule: true, counts: map[owner]map[string]int64{}}
	for _, method := range methods {
		c.count(owner{method.Method, methodBreaker}, method.Breaker)
	}
	if len(stats.Breakers) == 0 {
		return c
	}
	// Requests can make up resources, so only the names that the guard has bounded become labels.
	bounded := map[string]bool{}
	for _, s := range stats.Resources {
		bounded[s.Resource] = true
	}
	for _, rule := range m.guard.Rules().Rules {
		bounded[rule.Resource] = true
	}
	for _, b := range stats.Breakers {
		if b.Rule == "" { // a client's, which its Status gives in full
			continue
		}
		if !bounded[b.Resource] {
			b.Resource = guard.Other
		}
		c.count(owner{b.Resource, b.Rule}, b.State)
	}
	return c
}

// providers has no label for the address, since every deploy brings new ones.
func providers(methods []rpc.MethodStatus) census {
	c := census{states: []string{"healthy", "returning", "ejected", "silent", "down"}, counts: map[owner]map[string]int64{}}
	health := map[[2]string]string{} // a method that is bound twice still has each provider once
	for _, method := range methods {
		c.enrol(owner{resource: method.Method})
		for _, p := range method.Providers {
			if key := [2]string{method.Method, p.Addr}; health[key] == "" || health[key] == "healthy" {
				health[key] = p.Health
			}
		}
	}
	for key, state := range health {
		c.count(owner{resource: key[0]}, state)
	}
	return c
}
