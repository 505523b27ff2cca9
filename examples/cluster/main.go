// Command cluster shows one rate limit shared by 20 nodes with uneven traffic, beside a limit on
// each node, and what happens when Redis fails. It takes about a minute.
//
// It starts redis-server from PATH. With -redis it uses that server, and leaves out the failures.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"text/tabwriter"
	"time"

	"github.com/redis/go-redis/v9/logging"
)

func main() {
	addr := flag.String("redis", "", "the host:port of a running Redis; empty starts one")
	seconds := flag.Int("seconds", 4, "the length of each measurement")
	flag.Parse()
	logging.Disable() // or twenty clients each log every failed dial while Redis is down
	if err := run(*addr, time.Duration(max(1, *seconds))*time.Second); err != nil {
		log.Fatal(err)
	}
}

type report struct{ *tabwriter.Writer }

func (r report) row(name string, t tally, note string) {
	fmt.Fprintf(r, "%s\t%.0f\t%.0f\t%.2f%%\t%v\t%s\n", name, t.perSecond(t.offered), t.perSecond(t.admitted),
		100*t.refusedShare(), t.longest.Round(100*time.Microsecond), note)
}

func run(addr string, span time.Duration) error {
	var own *server
	if addr == "" {
		var err error
		if own, err = startServer(); err != nil {
			return err
		}
		defer own.kill()
		addr = own.addr
	}
	out := report{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	defer out.Flush()
	fmt.Fprintln(out, "case\toffered/s\tadmitted/s\trefused\tlongest call\t")
	if err := compare(out, addr, span); err != nil {
		return err
	}
	if err := highRate(out, addr, span); err != nil || own == nil {
		return err
	}
	return failures(out, own, span)
}

func compare(out report, addr string, span time.Duration) error {
	for _, c := range []struct {
		name, rule string
		traffic    traffic
	}{
		{"30/s on each node, skewed", perNode, traffic{rate: 540}},
		{"600/s shared, skewed", shared, traffic{rate: 540}},
		{"30/s on each node, shifting", perNode, traffic{rate: 540, shift: time.Second}},
		{"600/s shared, shifting", shared, traffic{rate: 540, shift: time.Second}},
		{"30/s on each node, overload", perNode, traffic{rate: 1200}},
		{"600/s shared, overload", shared, traffic{rate: 1200}},
	} {
		f, err := newFleet(addr, c.rule, 0)
		if err != nil {
			return err
		}
		out.row(c.name, f.offer(c.traffic, span), "")
		f.close()
	}
	return nil
}

func highRate(out report, addr string, span time.Duration) error {
	for _, limit := range []int{120_000, 50_000} {
		f, err := newFleet(addr, fmt.Sprintf("rate: %d/s, scope: cluster", limit), 0)
		if err != nil {
			return err
		}
		t, commands, err := f.countCommands(func() tally { return f.offer(traffic{rate: 100_000}, span) })
		f.close()
		if err != nil {
			return err
		}
		out.row(fmt.Sprintf("%d/s shared", limit), t, fmt.Sprintf("%d calls a Redis command", t.offered/commands))
	}
	return nil
}

func failures(out report, redis *server, span time.Duration) error {
	f, err := newFleet(redis.addr, shared, 0)
	if err != nil {
		return err
	}
	defer f.close()
	overload := traffic{rate: 1200}
	f.offer(overload, span)
	if err := redis.pause(span); err != nil {
		return err
	}
	out.row("Redis frozen", f.offer(overload, span), "")
	f.offer(overload, 2*time.Second)
	redis.kill()
	out.row("Redis killed", f.offer(overload, span), "")
	if err := redis.start(); err != nil {
		return err
	}
	f.offer(overload, 2*time.Second)
	time.Sleep(time.Second)
	out.row("Redis back, shifting", f.offer(traffic{rate: 540, shift: time.Second}, span), "")
	return nil
}
