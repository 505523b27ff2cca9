package registry

import (
	"context"
	"errors"
	"time"
)

// PolicyKey names the document that holds the policy overrides for every consumer.
const PolicyKey = "policy"

// AppKey names the document that holds one App's rules.
func AppKey(app string) string { return "apps/" + app }

var (
	// ErrConflict means that the document changed since it was read. Get it again and repeat the edit.
	ErrConflict = errors.New("the document was changed by someone else")
	// ErrCorrupt means that what is stored under a key cannot be read. A Put with Version 0 replaces it.
	ErrCorrupt = errors.New("the stored document is corrupt")
)

// Document is one version of what is stored under a key.
type Document struct {
	Version int64 // counts from 1; 0 means that the document does not exist
	Author  string
	Time    time.Time // when it was written; Put sets it
	Note    string
	Body    []byte
}

// Store keeps versioned documents. Keys are text, and differ by letter case.
type Store interface {
	// Get returns the newest version, or Version 0 if there is none.
	Get(ctx context.Context, key string) (Document, error)

	// Put writes the next version and returns it. doc.Version is the version being replaced; if that is not the
	// newest, the error is ErrConflict.
	Put(ctx context.Context, key string, doc Document) (Document, error)

	// History returns the versions that are still kept, newest first.
	History(ctx context.Context, key string) ([]Document, error)

	// Keys returns the keys that begin with prefix, sorted.
	Keys(ctx context.Context, prefix string) ([]string, error)

	// Follow calls update with the newest version: first as soon as it is known (Version 0 if there is none), then at
	// each change. Versions start again at 1 in a store that lost its data. It rides out errors, and returns only
	// when ctx ends.
	Follow(ctx context.Context, key string, update func(Document))
}
