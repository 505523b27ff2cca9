package wire

import "sync/atomic"

// A batch waits for no more callers than this, however many keep being woken.
const longestWave = 2 * fullCount

// wave counts the callers that have been woken with an answer and have yet to run. Many will call
// again at once, so a batch that is not full waits for them. They need nothing but a processor, so it
// waits only while the process is busy. The zero value is empty.
type wave struct {
	ahead  atomic.Int32
	passed atomic.Int32 // since the batch began
}

func (w *wave) holds() bool { return w.ahead.Load() > 0 && w.passed.Load() < longestWave }

// expectCaller precedes the waking of a caller, which then calls callerResumed.
func (o *outbox) expectCaller() { o.wave.ahead.Add(1) }

func (o *outbox) callerResumed() {
	o.wave.passed.Add(1)
	if o.wave.ahead.Add(-1); o.wave.holds() || o.backlog.Load() == 0 {
		return
	}
	o.mu.Lock()
	if o.unlockAndMustGather() {
		go o.runGather()
	}
}
