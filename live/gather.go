package live

import (
	"os"
	"slices"
	"sync"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/live/report"
)

func (a *Agent) gather(since int64) report.Report {
	host, _ := os.Hostname() // without it the console shows the address
	r := report.Report{
		Host: host, PID: os.Getpid(),
		Stats:    a.cfg.Guard.Snapshot(since),
		Document: *a.document.Load(),
		Setup:    &report.Setup{Rules: (*a.ruleText.Load())()},
	}
	// A console adds up seconds, so idle resources and totals would be most of a report and say nothing.
	r.Stats.Resources = slices.DeleteFunc(r.Stats.Resources, func(s guard.ResourceStats) bool { return len(s.Seconds) == 0 })
	for i := range r.Stats.Resources {
		r.Stats.Resources[i].Total = guard.Counts{}
	}
	for _, client := range a.cfg.Clients {
		r.AddMethods(client.Status())
	}
	return r
}

// forgetRuleText makes the next report spell out the rules again.
func (a *Agent) forgetRuleText() {
	text := sync.OnceValue(func() string {
		file, _ := a.cfg.Guard.Rules().Marshal() // rules in force are valid
		return string(file)
	})
	a.ruleText.Store(&text)
}
