package guard_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/seawall/seawall/guard"
)

func TestEventsSayWhatHappened(t *testing.T) {
	for want, e := range map[string]guard.Event{
		`WARN msg="seawall: breaker opened" resource=r`:                   {Kind: "breaker", Resource: "r", Detail: "open"},
		`INFO msg="seawall: breaker closed" resource=r`:                   {Kind: "breaker", Resource: "r", Detail: "closed"},
		`WARN msg="seawall: provider ejected" resource=s provider=a:1`:    {Kind: "ejection", Resource: "s", Detail: "a:1 is ejected"},
		`INFO msg="seawall: provider is back" resource=s provider=a:1`:    {Kind: "ejection", Resource: "s", Detail: "a:1 is back"},
		`ERROR msg="seawall: new rules refused" detail="line 3: no good"`: {Kind: "rules-refused", Detail: "line 3: no good"},
		`INFO msg="seawall: deployed"`:                                    {Kind: "deployed"},
	} {
		var log strings.Builder
		e.Log(slog.New(slog.NewTextHandler(&log, nil)))
		_, got, _ := strings.Cut(log.String(), "level=")
		equal(t, "logged", got, want+"\n")
	}
}
