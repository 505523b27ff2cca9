package httpguard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/guard/internal/adaptertest"
	"github.com/seawall/seawall/status"
)

// upstream answers requests in memory.
type upstream func(*http.Request) (*http.Response, error)

func (u upstream) RoundTrip(r *http.Request) (*http.Response, error) { return u(r) }

func answering(code int) upstream {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader("body"))}, nil
	}
}

// fetch returns the status and the body.
func fetch(rt http.RoundTripper, r *http.Request) (string, error) {
	resp, err := (&http.Client{Transport: rt}).Do(r)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body)), err
}

func request(method, url string, body io.Reader) *http.Request {
	r, err := http.NewRequest(method, url, body)
	if err != nil {
		panic(err)
	}
	return r
}

func TestTransportGroupsByRules(t *testing.T) {
	g := adaptertest.Guard(t, `
- {resource: "rates.example GET /v1/*", rate: 2/h}
- {resource: "* GET /feed/*", rate: 1/h}
- {resource: "*", concurrency: 5}`)
	rt := httpguard.Transport(g, answering(200))
	for i := range 50 {
		for _, url := range []string{"https://Rates.example:443/v1/", "http://rates.example/v2/", "http://a.example/feed/", "http://b.example/feed/"} {
			if _, err := fetch(rt, request("GET", fmt.Sprint(url, i, "?key=secret"), nil)); err != nil && !errors.Is(err, status.ErrLimited) {
				t.Fatal(err)
			}
		}
	}
	adaptertest.Expect(t, g, "rates.example GET /v1/*", tally{Passed: 2, Refused: 48})
	adaptertest.Expect(t, g, "rates.example GET /*", tally{Passed: 50})
	adaptertest.Expect(t, g, "a.example GET /feed/*", tally{Passed: 1, Refused: 49})
	adaptertest.Expect(t, g, "b.example GET /feed/*", tally{Passed: 1, Refused: 49})
}

func TestTransportRetriesOnlyWhatIsSafe(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if calls.Add(1) < 3 {
			w.WriteHeader(map[string]int{"/": 503, "/busy": 429, "/bug": 500}[r.URL.Path])
		}
		fmt.Fprint(w, calls.Load(), string(body))
	}))
	defer server.Close()
	keyed := request("POST", server.URL, strings.NewReader("x"))
	keyed.Header.Set("Idempotency-Key", "1")
	for r, want := range map[*http.Request]string{
		request("GET", server.URL, nil):                                  "200 3",
		request("PUT", server.URL, strings.NewReader("x")):               "200 3x",
		request("PUT", server.URL, io.NopCloser(strings.NewReader("x"))): "503 1x",
		request("POST", server.URL, strings.NewReader("x")):              "503 1x",
		request("GET", server.URL+"/busy", nil):                          "429 1",
		request("GET", server.URL+"/bug", nil):                           "500 1",
		keyed:                                                            "200 3x",
	} {
		calls.Store(0)
		g := adaptertest.Guard(t, `- {resource: "*", policy: failover=2 timeout=1m retry-on=Unavailable}`)
		if got, err := fetch(httpguard.Transport(g, server.Client().Transport), r); got != want || err != nil {
			t.Errorf("%s %s: got %q, %v; want %q", r.Method, r.URL.Path, got, err, want)
		}
	}
}

func TestTransportRetriesATimeoutAndReturnsTheLastError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := adaptertest.Guard(t, `- {resource: "h.example *", policy: failover=2 timeout=1s}`)
		start := time.Now()
		_, err := fetch(httpguard.Transport(g, upstream(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})), request("GET", "http://h.example", nil))
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 3*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		adaptertest.Expect(t, g, "h.example *", tally{Passed: 1, Failed: 1})
	})
}

func TestSlotAndTimeoutLastUntilTheBodyEnds(t *testing.T) {
	for name, c := range map[string]struct {
		end    func(io.ReadCloser)
		failed int64
	}{
		"read":      {func(body io.ReadCloser) { _, _ = io.ReadAll(body) }, 0},
		"closed":    {func(body io.ReadCloser) { body.Close() }, 0},
		"forgotten": {func(io.ReadCloser) { time.Sleep(time.Minute) }, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			const resource = "h.example GET /a"
			g := adaptertest.Guard(t, `- {resource: h.example GET /a, concurrency: 1, policy: timeout=2s}`)
			var sent context.Context
			rt := httpguard.Transport(g, upstream(func(r *http.Request) (*http.Response, error) {
				sent = r.Context()
				return answering(200)(r)
			}))
			resp, err := rt.RoundTrip(request("GET", "http://h.example/a", nil))
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			time.Sleep(time.Second)
			if _, err := fetch(rt, request("GET", "http://h.example/a", nil)); !errors.Is(err, status.ErrLimited) || sent.Err() != nil {
				t.Errorf("%s: the second request gave %v, and the first's context %v", name, err, sent.Err())
			}
			c.end(resp.Body)
			adaptertest.Expect(t, g, resource, tally{Passed: 1, Refused: 1, Failed: c.failed})
		})
	}
}

type closeSpy struct {
	io.Reader
	closed bool
}

func (c *closeSpy) Close() error { c.closed = true; return nil }

func TestNamedReplyStandsInForTheResponse(t *testing.T) {
	rt := httpguard.Transport(adaptertest.Guard(t, `
- {resource: "h.example *", policy: breaker-volume=1, reply: empty}
replies: {empty: {status: 200, json: {rates: []}}}`), answering(500))
	if got, err := fetch(rt, request("GET", "http://h.example", nil)); got != "500 body" {
		t.Fatal(got, err)
	}
	body := &closeSpy{Reader: strings.NewReader("x")}
	if got, err := fetch(rt, request("POST", "http://h.example", body)); got != `200 {"rates":[]}` || !body.closed {
		t.Errorf("got %q, %v; the request's body was closed: %v", got, err, body.closed)
	}
}

func TestUpgradedConnectionStaysWritable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.CopyN(conn, buffered, 2)
	}))
	defer server.Close()
	g := adaptertest.Guard(t, `- {resource: "*", concurrency: 1}`)
	resp, err := httpguard.Transport(g, server.Client().Transport).RoundTrip(request("GET", server.URL, nil))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	fmt.Fprint(resp.Body.(io.Writer), "hi")
	if echo, err := io.ReadAll(resp.Body); string(echo) != "hi" {
		t.Error(echo, err)
	}
}

func TestTransportHeedsRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header, want   string
		deadline, took time.Duration
	}{
		{"2", "200 body", time.Hour, 2 * time.Second},
		{"Sat, 01 Jan 2000 00:00:03 GMT", "200 body", time.Hour, 3 * time.Second}, // when a bubble's clock starts
		{"soon", "200 body", time.Hour, 0},
		{"2", "503 body", time.Second, 0},
		{"60", "503 body", time.Hour, 0},
		{"99999999999999999999", "503 body", time.Hour, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, calls := adaptertest.Guard(t, `- {resource: "*", policy: failover=2 timeout=1s}`), 0
			rt := httpguard.Transport(g, upstream(func(r *http.Request) (*http.Response, error) {
				resp, err := answering(http.StatusOK)(r)
				if calls++; calls == 1 {
					resp.StatusCode, resp.Header = http.StatusServiceUnavailable, http.Header{"Retry-After": {c.header}}
				}
				return resp, err
			}))
			ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
			defer cancel()
			start := time.Now()
			got, err := fetch(rt, request("GET", "http://rates.example/", nil).WithContext(ctx))
			if took := time.Since(start); got != c.want || took != c.took || err != nil {
				t.Errorf("%+v: got %q after %v, %v", c, got, took, err)
			}
		})
	}
}
