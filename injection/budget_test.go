package injection

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestClockIsABackstop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := Compile("", Signature{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		m, pauses := newMachine(s), 0
		err = m.do(t.Context(), Call{}, false, func() {
			for ; ; pauses++ {
				m.spend(checkEvery + 1)
				time.Sleep(time.Minute)
			}
		})
		if err == nil || !strings.Contains(err.Error(), "time limit of 1s") || pauses != 11 {
			t.Errorf("after %d pauses: %v", pauses, err)
		}
	})
}
