package main

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"

	"github.com/hashicorp/consul/api"

	"github.com/seawall/seawall/benchmarks/internal/child"
)

var errNoConsul = errors.New("skipped: consul is neither on PATH nor in ../.tools/bin; `make tools` installs it")

// agent is a Consul in development mode, which keeps nothing when it is killed.
type agent struct {
	*child.Process
	path  string
	ports [3]int // HTTP, gossip, server
}

func startAgent() (*agent, error) {
	path, err := exec.LookPath("consul")
	if err != nil {
		if path, err = exec.LookPath(filepath.Join("..", ".tools", "bin", "consul")); err != nil {
			return nil, errNoConsul
		}
	}
	a := &agent{path: path}
	if a.ports, err = freePorts(); err != nil {
		return nil, err
	}
	return a, a.start()
}

func freePorts() (ports [3]int, err error) {
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return ports, err
		}
		defer listener.Close() // held until all are chosen, so that they differ
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func (a *agent) addr() string { return fmt.Sprint("127.0.0.1:", a.ports[0]) }

// start returns once the agent lists itself, and so takes writes.
func (a *agent) start() error {
	client, err := api.NewClient(&api.Config{Address: a.addr()})
	if err != nil {
		return err
	}
	process, err := child.Start(exec.Command(a.path, "agent", "-dev", "-node=chaos", "-bind=127.0.0.1", "-client=127.0.0.1",
		"-hcl", "disable_update_check = true", "-hcl", "connect { enabled = false }", "-hcl",
		fmt.Sprintf("ports { http = %d, serf_lan = %d, server = %d, serf_wan = -1, dns = -1, grpc = -1 }", a.ports[0], a.ports[1], a.ports[2])))
	if err != nil {
		return err
	}
	a.Process = process
	err = child.Await("Consul to start", func() (bool, error) {
		nodes, _, err := client.Catalog().Service("consul", "", nil)
		return len(nodes) > 0, err
	})
	if err != nil {
		a.Kill()
	}
	return err
}
