// Sql shows a concurrency rule containing a query that hangs. Run it with `go run .` in this folder;
// it ends by itself.
//
// The query takes 20 ms and is limited to 8 at once. When it hangs, 8 callers are stuck, the rest are
// refused at once, and when the database comes back so does the query.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/sqlguard"
	"github.com/seawall/seawall/status"
	"github.com/seawall/seawall/strategy"
)

const rules = `
version: 1
rules:
  - {resource: "SELECT report(?)", concurrency: 8}
`

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func newGuard(file string) (*guard.Guard, error) {
	parsed, err := strategy.ParseRules([]byte(file))
	if err != nil {
		return nil, err
	}
	return guard.New(guard.Config{App: "reports", Rules: parsed})
}

// slowDatabase is SQLite with a function, report, that takes 20 ms, or hangs while hang is locked.
type slowDatabase struct {
	sqlite sqlite.Driver
	hang   sync.RWMutex
	inside atomic.Int64
}

func (d *slowDatabase) report(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	d.inside.Add(1)
	defer d.inside.Add(-1)
	d.hang.RLock()
	defer d.hang.RUnlock()
	time.Sleep(20 * time.Millisecond)
	return args[0], nil
}

func (d *slowDatabase) Driver() driver.Driver { return &d.sqlite }

func (d *slowDatabase) Connect(context.Context) (driver.Conn, error) {
	return d.sqlite.Open(":memory:")
}

func run(out io.Writer) error {
	g, err := newGuard(rules)
	if err != nil {
		return err
	}
	defer g.Close()
	slow := new(slowDatabase)
	if err := slow.sqlite.RegisterScalarFunction("report", 1, slow.report); err != nil {
		return err
	}
	db := sql.OpenDB(sqlguard.Connector(g, slow))
	defer db.Close()

	fmt.Fprintln(out, "healthy, 8 callers:", start(db, 8).wait())

	slow.hang.Lock()
	stuck := start(db, 50)
	for slow.inside.Load()+stuck.refused.Load()+stuck.failed.Load() < 50 {
		time.Sleep(time.Millisecond)
	}
	fmt.Fprintf(out, "hanging, 50 callers: %d stuck, %d refused at once\n", slow.inside.Load(), stuck.refused.Load())
	_, err = db.Exec("SELECT 1")
	fmt.Fprintln(out, "other statements still run:", err == nil)
	slow.hang.Unlock()
	fmt.Fprintln(out, "the hang ends:", stuck.wait())

	fmt.Fprintln(out, "recovered, 8 callers:", start(db, 8).wait())
	return nil
}

// callers each run the query once.
type callers struct {
	running                   sync.WaitGroup
	answered, refused, failed atomic.Int64
}

func start(db *sql.DB, n int) *callers {
	c := new(callers)
	for id := range n {
		c.running.Go(func() {
			switch err := db.QueryRow("SELECT report(?)", id).Scan(&id); {
			case err == nil:
				c.answered.Add(1)
			case errors.Is(err, status.ErrLimited):
				c.refused.Add(1)
			default:
				log.Print(err)
				c.failed.Add(1)
			}
		})
	}
	return c
}

func (c *callers) wait() string {
	c.running.Wait()
	return fmt.Sprintf("%d answered, %d refused, %d failed", c.answered.Load(), c.refused.Load(), c.failed.Load())
}
