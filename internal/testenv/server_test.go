//go:build unix

package testenv

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestServersAnswerOnlyWhileRunning(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *Server{
		"redis":  func(t *testing.T) *Server { return Redis(t, "--requirepass", "secret") },
		"consul": func(t *testing.T) *Server { return &Consul(t, WithACL(), WithTLS()).Server },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			s.Kill()
			if s.ready() == nil {
				t.Fatal("it answers after Kill")
			}
			s.Restart()
			if err := s.ready(); err != nil {
				t.Fatalf("after Restart: %v", err)
			}
		})
	}
}

func TestFreezeAndThaw(t *testing.T) {
	t.Parallel()
	s := Redis(t)
	s.Freeze()
	awaitSilence(t, s.Addr)
	s.Thaw()
	if err := s.awaitReady(); err != nil {
		t.Fatal(err)
	}
}

func TestServerDiesWithTheTestBinary(t *testing.T) {
	t.Parallel()
	if os.Getenv("TESTENV_CHILD") != "" {
		fmt.Println(Redis(t).Addr)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	program(t, "redis-server")
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TESTENV_CHILD=1", "TMPDIR="+t.TempDir())
	if _, err := child.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	out, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	addr := strings.TrimSpace(line)
	running := pingRedis(addr)
	_ = child.Process.Kill()
	_ = child.Wait()
	if running != nil {
		t.Fatalf("the child printed %q: %v", line, running)
	}
	awaitSilence(t, addr)
}

func awaitSilence(t *testing.T, addr string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); pingRedis(addr) == nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server still answers")
		}
	}
}
