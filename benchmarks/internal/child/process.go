// Package child runs the other processes of a benchmark, and sees that none outlives it.
package child

import (
	"fmt"
	"os/exec"
)

// Process is a running child. It is killed when this process ends, however that happens.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts cmd.
func Start(cmd *exec.Cmd) (*Process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	release, err := watch(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // being killed is its usual end
		release()
		close(p.exited)
	}()
	if err != nil {
		p.Kill()
		return nil, fmt.Errorf("watching %s: %w", cmd.Path, err)
	}
	return p, nil
}

// Kill ends the process at once, frozen or not, and waits for it. It may be called again.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has already ended
	<-p.exited
}
