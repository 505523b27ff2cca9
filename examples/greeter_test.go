//go:build unix

package examples_test

import (
	"regexp"
	"syscall"
	"testing"

	"github.com/seawall/seawall/internal/testenv"
)

func TestProviderAndConsumer(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) string{
		"folder": func(t *testing.T) string { return "dir:" + t.TempDir() },
		"Consul": func(t *testing.T) string { return "consul://" + testenv.Consul(t).Addr },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			where := open(t)
			consumer := start(t, "consumer", "--registry", where)
			consumer.expect(`"Hi, Ada" from the fallback`)

			startProvider := func() *program {
				provider := start(t, "provider", "--registry", where)
				consumer.expect(`"Hello, Ada" from ` + regexp.QuoteMeta(provider.expect(`listening on (\S+),.*\n(?s:.*)serving`)))
				return provider
			}
			startProvider().signalGroup(syscall.SIGKILL)
			consumer.expect(`"Hi, Ada" from the fallback`)
			provider := startProvider()

			nameless := start(t, "consumer", "--registry", where, "--name", "")
			nameless.expect("a name is required")
			nameless.wait(1)

			for _, p := range []*program{provider, consumer} {
				p.signalGroup(syscall.SIGINT)
				p.wait(0)
			}
		})
	}
}
