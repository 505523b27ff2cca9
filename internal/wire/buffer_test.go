package wire

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func noise(r *rand.Rand, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(r.Uint32()), byte(r.Uint32())}).Read(data)
	return data
}

func TestASharedBufferIsRecycledOnlyByItsLastHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inbox{pool: new(Pool)}
		in.buf = in.pool.clone(make([]byte, 64<<10))
		whole, view := in.buf, in.share(in.buf.B)
		if whole.Release(); in.pool.Get(64<<10) == whole {
			t.Error("it was recycled under its view")
		}
		if view.Release(); in.pool.Get(64<<10) != whole {
			t.Error("it was not recycled")
		}
		whole.Release()
		time.Sleep(2*shelfLife + 1)
		if in.pool.Get(64<<10) == whole {
			t.Error("it was kept though unused")
		}
	})
}

func TestSettlingFreesALargeBufferOfASmallView(t *testing.T) {
	pool := new(Pool)
	whole := pool.clone(bytes.Repeat([]byte("abcd"), 16<<10))
	if kept := pool.view(whole.B[:32<<10], whole).Settle(); kept.whole != whole {
		t.Error("half of the buffer was copied")
	} else {
		kept.Release()
	}
	small := pool.view(whole.B[:4], whole).Settle()
	if clear(whole.B); string(small.B) != "abcd" || whole.shared() {
		t.Errorf("the copy is %q, and the buffer has %d other holders", small.B, whole.others.Load())
	}
}

func TestABatchKeepsItsBytesWhateverBecomesOfTheirBuffers(t *testing.T) {
	pool := new(Pool)
	var b batch
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		var want []byte
		for range r.IntN(100) {
			body := pool.clone(noise(r, r.IntN(1<<r.IntN(18))))
			if want = append(want, body.B...); r.IntN(2) == 0 {
				b.add(pool, body.B, body)
			} else {
				b.copy(pool, body.B)
			}
			body.Release() // so that a later body overwrites it, unless the batch holds it
		}
		if slices.ContainsFunc(b.pieces, func(p []byte) bool { return len(p) == 0 }) {
			t.Fatalf("seed %d: a piece is empty", seed)
		}
		n := r.IntN(len(want) + 1)
		if b.size != len(want) || !bytes.Equal(slices.Concat(b.pieces...), want) || !bytes.Equal(slices.Concat(skip(b.pieces, n)...), want[n:]) {
			t.Fatalf("seed %d: the batch does not hold what was added", seed)
		}
		b.reset()
	}
}

func TestAReadBufferFollowsTheTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inbox{pool: new(Pool)}
		receive := func(frames int) {
			source := strings.NewReader(strings.Repeat(string(framed(frameReply, 1, make([]byte, 100)...)), frames))
			for in.from = source; frames > 0; {
				if f, err := in.next(); f.typ != 0 {
					frames--
				} else if err != nil || in.fill() != nil {
					t.Fatalf("%d frames are missing", frames)
				}
			}
		}
		for _, step := range []struct {
			pause        time.Duration
			frames, size int
		}{{0, 1, smallestRead}, {0, 10_000, largestRead}, {slackLife / 2, 1, largestRead}, {slackLife, 1, smallestRead}} {
			time.Sleep(step.pause)
			if receive(step.frames); cap(in.buf.B) != step.size {
				t.Errorf("the buffer has %d bytes after %+v", cap(in.buf.B), step)
			}
		}
	})
}
