package feed

import (
	"context"
	"log/slog"
	"time"
)

const remindEvery = time.Minute

// Trouble logs the failures of something that is tried again and again: the first, a reminder each minute, and the end.
type Trouble struct {
	Log  *slog.Logger
	Task string // what is being tried, as in "watching providers"

	logged time.Time
}

// Note records how one try went. A failure after ctx has ended is only the task being stopped.
func (t *Trouble) Note(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil && (t.logged.IsZero() || time.Since(t.logged) >= remindEvery):
		t.logged = time.Now()
		t.Log.ErrorContext(ctx, "seawall registry: "+t.Task+" failed; still trying", "error", err)
	case err == nil && !t.logged.IsZero():
		t.logged = time.Time{}
		t.Log.InfoContext(ctx, "seawall registry: "+t.Task+" works again")
	}
}

type causeKey struct{}

// WithCause returns a context under which Roster.Watch stores the latest error that it rode out in cause.
func WithCause(ctx context.Context, cause *error) context.Context {
	return context.WithValue(ctx, causeKey{}, cause)
}
