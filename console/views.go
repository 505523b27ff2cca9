package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/seawall/seawall/console/internal/fleet"
	"github.com/seawall/seawall/live/control"
)

// The lengths of lists, which keep an answer small however large the fleet.
const (
	shortList = 8
	longList  = 200
	maxRows   = 2000
)

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

type statusView struct {
	Registry string          `json:"registry"`
	Apps     []fleet.App     `json:"apps"`
	Problems []fleet.Problem `json:"problems"`
	Total    int             `json:"total"` // of problems
	// Health is "severe" or "notable" for each App that has a problem.
	Health map[string]string `json:"health"`
}

func (c *Console) status(*http.Request) (statusView, error) {
	problems := append(c.documents.problems(), c.fleet.Problems()...)
	v := statusView{Apps: c.fleet.Apps(), Problems: first(problems, longList), Total: len(problems), Health: map[string]string{}}
	if named, ok := c.cfg.Registry.(fmt.Stringer); ok {
		v.Registry = named.String()
	}
	for _, p := range problems {
		if v.Health[p.App] = cmp.Or(v.Health[p.App], "notable"); p.Severe {
			v.Health[p.App] = "severe"
		}
	}
	for _, name := range c.documents.apps() {
		if !slices.ContainsFunc(v.Apps, func(a fleet.App) bool { return a.Name == name }) {
			v.Apps = append(v.Apps, fleet.App{Name: name})
		}
	}
	slices.SortFunc(v.Apps, func(a, b fleet.App) int { return cmp.Compare(a.Name, b.Name) })
	return v, nil
}

type overviewView struct {
	Chart     fleet.Chart      `json:"chart"`
	Resources []fleet.Resource `json:"resources"`
	Events    []fleet.Event    `json:"events"`
}

func (c *Console) overview(*http.Request) (overviewView, error) {
	resources, _ := c.fleet.Resources(fleet.Query{Limit: shortList})
	return overviewView{c.fleet.Traffic(""), resources, c.fleet.Events("", "", shortList)}, nil
}

type resourcesView struct {
	Resources []fleet.Resource `json:"resources"`
	Total     int              `json:"total"`
}

func (c *Console) resources(r *http.Request) (resourcesView, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(longList)))
	if err != nil || limit < 1 || limit > maxRows {
		return resourcesView{}, fmt.Errorf("%w: limit must be from 1 to %d", control.ErrInvalid, maxRows)
	}
	resources, total := c.fleet.Resources(fleet.Query{App: r.FormValue("app"), Text: r.FormValue("q"), ByName: r.FormValue("sort") == "name", Limit: limit})
	return resourcesView{resources, total}, nil
}

type resourceView struct {
	Detail    fleet.Detail    `json:"detail"`
	Problems  []fleet.Problem `json:"problems"`
	Chart     fleet.Chart     `json:"chart"`
	Processes []fleet.Process `json:"processes"`
	Breakers  []fleet.Breaker `json:"breakers"`
	Heat      []fleet.HeatMap `json:"heat"`
	Events    []fleet.Event   `json:"events"`
}

func (c *Console) resource(r *http.Request) (resourceView, error) {
	key := fleet.Key{App: r.FormValue("app"), Kind: r.FormValue("kind"), Resource: r.FormValue("resource")}
	return resourceView{
		Detail:    c.fleet.Detail(key),
		Problems:  slices.DeleteFunc(c.fleet.Problems(), func(p fleet.Problem) bool { return p.Key != key }),
		Chart:     c.fleet.Chart(key, fleet.Scope{Instance: r.FormValue("instance"), Split: r.FormValue("split")}),
		Processes: c.fleet.Processes(key.App),
		Breakers:  first(c.fleet.Breakers(key.App, key.Resource), longList),
		Heat:      c.fleet.HeatMaps(key.App, key.Resource),
		Events:    c.fleet.Events(key.App, key.Resource, shortList),
	}, nil
}

type appView struct {
	Chart     fleet.Chart      `json:"chart"`
	Resources []fleet.Resource `json:"resources"`
	Processes []fleet.Process  `json:"processes"`
	Providers []fleet.Provider `json:"providers"`
	Breakers  []fleet.Breaker  `json:"breakers"`
	Heat      []fleet.HeatMap  `json:"heat"`
}

func (c *Console) app(r *http.Request) (appView, error) {
	app := r.FormValue("app")
	resources, _ := c.fleet.Resources(fleet.Query{App: app, Limit: shortList})
	return appView{
		Chart: c.fleet.Traffic(app), Resources: resources, Processes: c.fleet.Processes(app),
		Providers: slices.DeleteFunc(c.fleet.Providers(), func(p fleet.Provider) bool { return p.App != app }),
		Breakers:  first(c.fleet.Breakers(app, ""), shortList), Heat: c.fleet.HeatMaps(app, ""),
	}, nil
}

func (c *Console) providers(*http.Request) ([]fleet.Provider, error) { return c.fleet.Providers(), nil }

func (c *Console) events(r *http.Request) ([]fleet.Event, error) {
	return c.fleet.Events(r.FormValue("app"), "", longList), nil
}

func (c *Console) methods(*http.Request) ([]fleet.Method, error) {
	return first(c.fleet.Methods(), maxRows), nil
}

type methodView struct {
	Policies  []fleet.Policy   `json:"policies"`
	Breakers  []fleet.Breaker  `json:"breakers"`
	Resources []fleet.Resource `json:"resources"`
}

func (c *Console) method(r *http.Request) (methodView, error) {
	name := r.FormValue("name")
	resources, _ := c.fleet.Resources(fleet.Query{Name: name, ByName: true, Limit: longList})
	return methodView{c.fleet.Policies(name), first(c.fleet.Breakers("", name), longList), resources}, nil
}

// described lists the methods that providers serve, also those that no reporting consumer has bound.
func (c *Console) described(r *http.Request) (methods []string, _ error) {
	var services []string
	for _, p := range c.fleet.Providers() {
		services = append(services, p.Services...)
	}
	slices.Sort(services)
	services = slices.Compact(services)
	var asking sync.WaitGroup
	found, turns := make([][]string, len(services)), make(chan struct{}, shortList)
	for i, service := range services {
		turns <- struct{}{}
		asking.Go(func() {
			defer func() { <-turns }()
			// A service that does not answer shows under its providers' health.
			if description, err := c.editor.Providers.Describe(r.Context(), service); err == nil {
				for _, m := range description.Methods {
					found[i] = append(found[i], service+"/"+m.Name)
				}
			}
		})
	}
	asking.Wait()
	return first(slices.Concat(found...), maxRows), nil
}

func (c *Console) explain(r *http.Request) (*control.Explanation, error) {
	return c.editor.Explain(r.Context(), "", r.FormValue("name"))
}
