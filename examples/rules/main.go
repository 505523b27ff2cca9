// Command rules shows a resource that gives way to another (`when`), and one that is limited under
// one entry point and free under another (`entry`).
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

//go:embed rules.yaml
var ruleFile []byte

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	rules, err := strategy.ParseRules(ruleFile)
	if err != nil {
		return err
	}
	g, err := guard.New(guard.Config{App: "example", Rules: rules})
	if err != nil {
		return err
	}
	defer g.Close()

	for _, writes := range []int{5, 20, 0} {
		passed(ctx, g, "write_db", writes)
		fmt.Fprintf(out, "%d writes in this second: %d of 10 reads pass\n", writes, passed(ctx, g, "read_db", 10))
		time.Sleep(time.Second)
	}
	for _, entry := range []string{"report", "checkout"} {
		err := g.Do(ctx, entry, func(ctx context.Context) error {
			fmt.Fprintf(out, "under %s: %d of 10 look-ups pass\n", entry, passed(ctx, g, "find_user", 10))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func passed(ctx context.Context, g *guard.Guard, resource string, calls int) (n int) {
	for range calls {
		if g.Do(ctx, resource, func(context.Context) error { return nil }) == nil {
			n++
		}
	}
	return n
}
