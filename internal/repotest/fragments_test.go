package repotest

import (
	"context"

	"github.com/seawall/seawall/registry"
)

// These hold the snippets of docs/registries.md that return an error, which an Example cannot.

var _ = func(ctx context.Context, reg registry.Registry) error {
	withdraw, err := reg.Announce(ctx, registry.Instance{ID: "users-1", Addr: ":7001", Services: []string{"shop.Users"}})
	if err != nil {
		return err
	}
	instances, err := registry.List(ctx, reg, "shop.Users")
	_, _ = withdraw, instances
	return err
}

var _ = func(ctx context.Context, store registry.Store) error {
	doc, err := store.Get(ctx, registry.AppKey("web"))
	if err != nil {
		return err
	}
	doc.Author, doc.Body = "ops", []byte("version: 1\n")
	saved, err := store.Put(ctx, registry.AppKey("web"), doc)
	_ = saved
	return err
}
