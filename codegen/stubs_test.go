package codegen_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/seawall/seawall/codegen/testdata/awkward"
	"github.com/seawall/seawall/codegen/testdata/shop"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

// connect serves impl on loopback, and returns a generated client of it.
func connect[T any](
	t *testing.T, impl T,
	register func(*rpc.Server, T, ...rpc.Option) error, bind func(*rpc.Client, ...rpc.Option) (T, error),
) T {
	t.Helper()
	srv, err := rpc.NewServer(rpc.ServerConfig{})
	check(t, err)
	t.Cleanup(func() { srv.Close() })
	check(t, register(srv, impl, rpc.WithPolicy("*", "timeout=30s")))
	served := make(chan error, 1)
	go func() { served <- srv.Serve(t.Context()) }()
	t.Cleanup(func() { check(t, <-served) })

	client, err := rpc.NewClient(rpc.ClientConfig{Registry: registry.Static(srv.Addr().String())})
	check(t, err)
	t.Cleanup(func() { client.Close() })
	stub, err := bind(client, rpc.WithPolicy("*", "timeout=30s"))
	check(t, err)
	return stub
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type users struct{}

func (users) Get(_ context.Context, id int64) (*shop.User, error) {
	if id == 0 {
		return nil, errors.New("the database is down")
	}
	return &shop.User{ID: id, Name: "Ada"}, nil
}

func (users) Rename(_ context.Context, id int64, to string) error {
	return status.Errorf(status.AlreadyExists, "%d cannot be %s", id, to)
}

func (users) Join(_ context.Context, sep string, names ...string) (string, error) {
	return strings.Join(names, sep), nil
}

func TestUnaryStubs(t *testing.T) {
	t.Parallel()
	client := connect[shop.Users](t, users{}, shop.RegisterUsers, shop.NewUsersClient)
	// The second answer comes from a script that spans two directive lines.
	for _, want := range []shop.User{{ID: 7, Name: "Ada"}, {ID: 0, Name: "guest"}} {
		if got, err := client.Get(t.Context(), want.ID); err != nil || *got != want {
			t.Errorf("Get = %v, %v; want %v", got, err, want)
		}
	}
	err := client.Rename(t.Context(), 7, "Bo")
	if status.CodeOf(err) != status.AlreadyExists || !strings.Contains(err.Error(), "7 cannot be Bo") {
		t.Errorf("Rename = %v", err)
	}
	for _, names := range [][]string{nil, {"a", "b", "c"}} {
		if got, err := client.Join(t.Context(), "+", names...); err != nil || got != strings.Join(names, "+") {
			t.Errorf("Join(%q) = %q, %v", names, got, err)
		}
	}
}

type names struct{ awkward.Names }

func (names) Locals(_ context.Context, a, b, c, d, e, f string) error {
	return status.Errorf(status.NotFound, "%s", a+b+c+d+e+f)
}

func (names) Blank(_ context.Context, a, b, c, d, e, f int) (int, error) {
	return ((((a*10+b)*10+c)*10+d)*10+e)*10 + f, nil
}

func TestRenamedParametersKeepTheirOrder(t *testing.T) {
	t.Parallel()
	client := connect[awkward.Names](t, names{}, awkward.RegisterNames, awkward.NewNamesClient)
	if err := client.Locals(t.Context(), "a", "b", "c", "d", "e", "f"); err == nil || !strings.Contains(err.Error(), "abcdef") {
		t.Errorf("Locals = %v", err)
	}
	if got, err := client.Blank(t.Context(), 1, 2, 3, 4, 5, 6); err != nil || got != 123456 {
		t.Errorf("Blank = %d, %v", got, err)
	}
}

type feed struct{}

func (feed) Watch(_ context.Context, ids ...int64) iter.Seq2[shop.User, error] {
	return func(yield func(shop.User, error) bool) {
		for _, id := range ids {
			if !yield(shop.User{ID: id, Name: fmt.Sprint("user", id)}, nil) {
				return
			}
		}
	}
}

func (feed) Import(_ context.Context, from string, users iter.Seq2[shop.User, error]) (int, error) {
	sum := len(from)
	for user, err := range users {
		if err != nil {
			return 0, err
		}
		sum += int(user.ID)
	}
	return sum, nil
}

func (feed) Upper(_ context.Context, words iter.Seq2[string, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		words(func(word string, err error) bool { return yield(strings.ToUpper(word), err) })
	}
}

func TestStreamStubs(t *testing.T) {
	t.Parallel()
	client := connect[shop.Feed](t, feed{}, shop.RegisterFeed, shop.NewFeedClient)
	if got, err := client.Import(t.Context(), "abc", client.Watch(t.Context(), 10, 20)); err != nil || got != 33 {
		t.Errorf("Import of Watch = %d, %v; want 33", got, err)
	}
	var got []string
	for word, err := range client.Upper(t.Context(), func(yield func(string, error) bool) { _ = yield("a", nil) && yield("b", nil) }) {
		check(t, err)
		got = append(got, word)
	}
	if !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("Upper = %q", got)
	}
}
