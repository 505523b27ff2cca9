package rulefile_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/rulefile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rules(limit int) string {
	return fmt.Sprintf("version: 1\nrules:\n  - {resource: r, concurrency: %d}\n", limit)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func watch(t *testing.T, path string) (*guard.Guard, *rulefile.Watcher) {
	t.Helper()
	g, err := guard.New(guard.Config{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	w, err := rulefile.Watch(g, path)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return g, w
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func awaitLimit(t *testing.T, g *guard.Guard, limit int) {
	t.Helper()
	eventually(t, fmt.Sprint("the limit ", limit), func() bool { return g.Rules().Rules[0].Concurrency == limit })
}

func TestReloads(t *testing.T) {
	for name, save := range map[string]func(t *testing.T, path string, n int){
		"in place": func(t *testing.T, path string, n int) { write(t, path, rules(n)) },
		"as JSON with a BOM and CRLF": func(t *testing.T, path string, n int) {
			write(t, path, fmt.Sprintf("\ufeff{\"version\": 1,\r\n\"rules\": [{\"resource\": \"r\", \"concurrency\": %d}]}\r\n", n))
		},
		"by rename": func(t *testing.T, path string, n int) {
			write(t, path+"~", rules(n))
			must(t, os.Rename(path+"~", path))
		},
		"by a ConfigMap's swap of links": func(t *testing.T, path string, n int) {
			dir, version := filepath.Dir(path), fmt.Sprint("..v", n)
			write(t, filepath.Join(dir, version, "rules.yaml"), rules(n))
			must(t, os.Symlink(version, filepath.Join(dir, "..tmp")))
			must(t, os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, "..data")))
			must(t, os.RemoveAll(filepath.Join(dir, fmt.Sprint("..v", n-1))))
			if n == 1 {
				must(t, os.Symlink(filepath.Join("..data", "rules.yaml"), path))
			}
		},
		"in a new folder": func(t *testing.T, path string, n int) {
			must(t, os.RemoveAll(filepath.Dir(path)))
			write(t, path, rules(n))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "conf", "rules.yaml")
			save(t, path, 1)
			g, _ := watch(t, path)
			for n := 2; n <= 3; n++ {
				save(t, path, n)
				awaitLimit(t, g, n)
			}
		})
	}
}

func TestBadFileLeavesTheOldRules(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	write(t, path, rules(1))
	g, w := watch(t, path)
	for _, c := range [][2]string{
		{rules(2) + "  - {resource: s, rat: 1/s}\n", "line 4"},
		{"", "empty"},
		{rules(2) + "  - {resource: s, rate: 1/s, scope: cluster}\n", "Config.Quota"},
	} {
		write(t, path, c[0])
		eventually(t, c[1], func() bool { return strings.Contains(fmt.Sprint(w.Err()), c[1]) })
		awaitLimit(t, g, 1)
	}
	must(t, os.Remove(path))
	eventually(t, "that it is missing", func() bool { return os.IsNotExist(w.Err()) })
	awaitLimit(t, g, 1)
	write(t, path, rules(3))
	awaitLimit(t, g, 3)
	eventually(t, "the error clear", func() bool { return w.Err() == nil })
}

func TestHalfWrittenFileIsNotApplied(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	write(t, path, rules(1))
	g, _ := watch(t, path)
	var halves atomic.Int64
	g.OnRules(func() {
		if len(g.Rules().Rules) == 1 {
			halves.Add(1)
		}
	})
	start := time.Now()
	write(t, path, rules(2))
	time.Sleep(100 * time.Millisecond) // the writer's pause is the case under test
	write(t, path, rules(2)+"  - {resource: s, rate: 1/s}\n")
	if time.Since(start) >= 200*time.Millisecond {
		t.Skip("the machine stalled, so the half did stand long enough to count")
	}
	eventually(t, "both rules", func() bool { return len(g.Rules().Rules) == 2 })
	if halves.Load() > 0 {
		t.Error("the first half was applied")
	}
}

func TestBadFileAtTheStartIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	write(t, path, "version: 1\nrule: []\n")
	g, err := guard.New(guard.Config{})
	must(t, err)
	_, watchErr := rulefile.Watch(g, path)
	_, loadErr := rulefile.Load(path)
	for _, err := range []error{watchErr, loadErr} {
		if text := fmt.Sprint(err); !strings.Contains(text, path) || !strings.Contains(text, "line 2") {
			t.Errorf("got %v, want the path and the line", err)
		}
	}
}
