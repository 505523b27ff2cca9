package fleet

import (
	"maps"
	"slices"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

// Method sums up an RPC method over the consumers that report.
type Method struct {
	Name   string         `json:"name"`
	Apps   []string       `json:"apps"`
	States map[string]int `json:"states"` // of their breakers
	Rates  Rates          `json:"rates"`
}

// Methods lists the methods that consumers have bound, by name.
func (f *Fleet) Methods() (out []Method) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	methods, totals := map[string]*Method{}, map[string]*point{}
	for _, p := range f.reporting("") {
		for _, bound := range p.methods {
			if methods[bound.Name] == nil {
				methods[bound.Name] = &Method{Name: bound.Name, States: map[string]int{}}
			}
			m := methods[bound.Name]
			m.States[bound.Breaker]++
			if !slices.Contains(m.Apps, p.App) {
				m.Apps = append(m.Apps, p.App)
			}
		}
	}
	for key, p := range f.byResource.within(lastSeconds(rateSeconds)) {
		if k := key.Value(); k.Kind == guard.RPCClient.String() {
			entry(totals, k.Resource).addCounts(p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		methods[name].Rates = entry(totals, name).rates()
		out = append(out, *methods[name])
	}
	return out
}

// Policy is a method's effective policy on some processes of one App.
type Policy struct {
	App       string            `json:"app"`
	Processes int               `json:"processes"`
	Values    []strategy.Origin `json:"values"`
}

// Policies returns each distinct policy under which consumers call a method.
func (f *Fleet) Policies(method string) (out []Policy) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, p := range f.reporting("") {
		values, calls := p.policies[method]
		if !calls {
			continue
		}
		i := slices.IndexFunc(out, func(o Policy) bool { return o.App == p.App && slices.Equal(o.Values, values) })
		if i < 0 {
			i, out = len(out), append(out, Policy{App: p.App, Values: values})
		}
		out[i].Processes++
	}
	return out
}
