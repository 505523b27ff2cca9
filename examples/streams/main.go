// Command streams shows a stream from the provider, one to it, and one both ways.
package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

// Words is the contract.
type Words struct {
	_     rpc.Service                                               `rpc:"name=demo.Words timeout=5s"`
	Count func(ctx context.Context, from int) iter.Seq2[int, error] `rpc:"readonly"`
	Join  func(ctx context.Context, sep string, in iter.Seq2[string, error]) (string, error)
	Shout func(ctx context.Context, in iter.Seq2[string, error]) iter.Seq2[string, error]
}

type words struct{}

// Count never ends by itself: yield returns false when the consumer has left.
func (words) Count(_ context.Context, from int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for n := from; yield(n, nil); n++ {
		}
	}
}

func (words) Join(_ context.Context, sep string, in iter.Seq2[string, error]) (string, error) {
	var all []string
	for word, err := range in {
		if err != nil {
			return "", err // the input broke off
		}
		all = append(all, word)
	}
	return strings.Join(all, sep), nil
}

func (words) Shout(_ context.Context, in iter.Seq2[string, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for word, err := range in {
			if !yield(strings.ToUpper(word), err) {
				return
			}
		}
	}
}

func wordsOf(text string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for word := range strings.FieldsSeq(text) {
			if !yield(word, nil) {
				return
			}
		}
	}
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	srv, err := rpc.NewServer(rpc.ServerConfig{})
	if err != nil {
		return err
	}
	defer srv.Close()
	if err := rpc.Register[Words](srv, words{}); err != nil {
		return err
	}
	go func() { _ = srv.Serve(ctx) }()

	client, err := rpc.NewClient(rpc.ClientConfig{Registry: registry.Static(srv.Addr().String())})
	if err != nil {
		return err
	}
	defer client.Close()
	stub, err := rpc.Bind[Words](client)
	if err != nil {
		return err
	}
	return use(ctx, out, stub)
}

func use(ctx context.Context, out io.Writer, stub *Words) error {
	for n, err := range stub.Count(ctx, 1) {
		if err != nil {
			return err
		}
		fmt.Fprintln(out, "from the provider:", n)
		if n == 3 {
			break // cancels the provider
		}
	}

	joined, err := stub.Join(ctx, "-", wordsOf("hold back the sea"))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "to the provider:", joined)

	for word, err := range stub.Shout(ctx, wordsOf("high tide")) {
		if err != nil {
			return err
		}
		fmt.Fprintln(out, "both ways:", word)
	}
	return nil
}
