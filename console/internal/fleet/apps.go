package fleet

import (
	"maps"
	"slices"
)

// App sums up one application.
type App struct {
	Name      string `json:"name"`
	Processes int    `json:"processes"`
	Providers int    `json:"providers"`
	Rates     Rates  `json:"rates"`
}

// Apps lists the applications that report or provide, by name.
func (f *Fleet) Apps() (out []App) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	apps, totals := map[string]*App{}, map[string]*point{}
	for _, p := range f.listed("") {
		entry(apps, p.App).Processes++
	}
	for _, p := range f.providers {
		entry(apps, p.App).Providers++
	}
	for key, p := range f.byResource.within(lastSeconds(rateSeconds)) {
		entry(totals, key.Value().App).addCounts(p)
	}
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		apps[name].Name, apps[name].Rates = name, entry(totals, name).rates()
		out = append(out, *apps[name])
	}
	return out
}
