package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/gateway"
	"github.com/seawall/seawall/rpc/rpctest"
	"github.com/seawall/seawall/status"
)

const (
	get      = "/shop.Users/Get"
	count    = "/shop.Users/Count"
	sum      = "/shop.Users/Sum"
	double   = "/shop.Users/Double"
	noUser   = `{"error":{"code":"NotFound","name":"shop.NoUser","message":"no such user","notRun":false}}`
	badInput = `400 {"error":{"code":"InvalidArgument"…"notRun":true}}`
)

func TestCalls(t *testing.T) {
	f, _ := serve(t, gateway.Config{MaxBody: 100, Headers: []string{"x-user"}})
	rpctest.Serve[Admin](f.network, 1, users{})
	f.want(get, "[9223372036854775807]", `200 {"ID":9223372036854775807,"name":"Ada"}`)
	f.want(get, "\uFEFF [ 1 ]\r\n", `200 {"ID":1,"name":"Ada"}`)
	f.want(get, "[0]", "404 "+noUser)
	for _, body := range []string{"", "42", "[1,2]", `["x"]`, "[1", "[9223372036854775808]", "[1.5]"} {
		f.want(get, body, badInput)
	}
	f.want(get, "[1]"+strings.Repeat(" ", 97), "200 …")
	f.want(get, "[1]"+strings.Repeat(" ", 98), `413 …100 bytes","notRun":true}}`)
	f.want("/shop.Users/Metadata", "", `200 {"x-user":"a, b"}`, "X-User", "a", "X-User", "b", "Authorization", "secret", "Cookie", "c=1")
	for _, path := range []string{"/shop.Admin/Metadata", "/shop.Users/$describe", "/shop.Users/Nope", "/shop.Users", "/"} {
		f.want(path, "[]", `404 {"error":{"code":"Unimplemented"…`)
	}
	response, err := f.http.Get("http://" + f.addr + get)
	must(t, err)
	if response.Body.Close(); response.StatusCode != http.StatusMethodNotAllowed {
		t.Error(response.Status)
	}
}

func TestOnlyListedWebPagesMayCall(t *testing.T) {
	f, provider := serve(t, gateway.Config{Origins: []string{"https://shop.example"}, Refresh: time.Hour})
	f.want(get, "[1]", "200 …", "Origin", "https://shop.example", "Sec-Fetch-Site", "same-origin")
	calls := provider.Calls()
	for _, origin := range []string{"https://other.example", "null", "http://" + f.addr} {
		f.want(get, "[1]", "403 …", "Origin", origin)
	}
	f.want(get, "[1]", "403 …", "Sec-Fetch-Site", "cross-site")
	if provider.Calls() != calls {
		t.Error("a refused request reached the provider")
	}
}

func TestOpenAPIIsNotServedUnderAStrangersName(t *testing.T) {
	f, _ := serve(t, gateway.Config{Origins: []string{"https://shop.example"}})
	for host, want := range map[string]int{
		"127.0.0.1:80": 200, "[::1]:80": 200, "localhost": 200, "gateway:8080": 200, "Shop.example:8443": 200,
		"other.example:8080": 403, "localhost.other.example": 403, "127.0.0.1.other.example": 403,
	} {
		w := httptest.NewRecorder()
		f.gateway.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://"+host+"/openapi.json", nil))
		if w.Code != want {
			t.Errorf("%s: got %d, want %d", host, w.Code, want)
		}
	}
}

func TestErrorsKeepInternalsToThemselves(t *testing.T) {
	f, provider := serve(t, gateway.Config{})
	for code, want := range map[status.Code]int{
		status.InvalidArgument: 400, status.Unauthenticated: 401, status.PermissionDenied: 403, status.AlreadyExists: 409,
		status.ResourceExhausted: 429, status.Unknown: 500, status.Unimplemented: 501, status.Unavailable: 503, status.DeadlineExceeded: 504,
	} {
		got, _ := f.post("/shop.Users/Fail", fmt.Sprintf(`[%d,"attempt 1 on 10.1.2.3:70: words"]`, code))
		if !fits(got, fmt.Sprintf(`%d {"error":{"code":"%v"…`, want, code)) || strings.Contains(got, "words") != code.IsAnswer() ||
			strings.Contains(got, "10.1.2.3") || strings.Contains(got, provider.Addr()) {
			t.Error(got)
		}
	}
	if _, header := f.post(get, "[1]"); header.Get(gateway.DegradedHeader) != "" {
		t.Error("a real answer is marked degraded")
	}
	provider.Kill()
	if got, header := f.post(get, "[1]"); !fits(got, `200 {"ID":0,"name":"guest"}`) || header.Get(gateway.DegradedHeader) != "true" {
		t.Error(got, header)
	}
	f.await("/shop.Users/Metadata", "[]", `503 {"error":{"code":"Unavailable","message":"no provider","notRun":true}}`)
}

type newerUser struct{ Email string }

type newerUsers struct {
	_    rpc.Service `rpc:"name=shop.Users timeout=20s"`
	Get  func(ctx context.Context, id int64) (newerUser, error)
	Ping func(ctx context.Context) error
}

type newer struct{}

func (newer) Get(context.Context, int64) (newerUser, error) { return newerUser{"ada@example.com"}, nil }
func (newer) Ping(context.Context) error                    { return nil }

func TestItStartsWithNoProviderAndFollowsADeploy(t *testing.T) {
	f := start(t, rpctest.New(t), gateway.Config{Refresh: 10 * time.Millisecond})
	f.want(get, "[1]", `503 …"notRun":true}}`)
	old := rpctest.Serve[Users](f.network, 1, users{})[0]
	f.await(get, "[1]", `200 {"ID":1,"name":"Ada"}`)
	rpctest.Serve[newerUsers](f.network, 1, newer{})
	f.await("/shop.Users/Ping", "", "200 null")
	old.Stop()
	f.await(get, "[1]", `200 {"Email":"ada@example.com"}`)
	f.await("/shop.Users/Metadata", "", "404 …")
}

func TestStreams(t *testing.T) {
	f, _ := serve(t, gateway.Config{MaxBody: 100})
	f.want(count, "[2,false]", "200 {\"result\":1}\n{\"result\":2}")
	f.want(count, "[0,false]", "200 ")
	f.want(count, "[1,true]", "200 {\"result\":1}\n"+noUser)
	f.want(count, "[0,true]", "404 "+noUser)
	f.want(sum, "[9007199254740993]\r\n\r\n1\r\n1", "200 9007199254740995")
	f.want(sum, "[0]\n"+strings.Repeat("1\n", 5000), "200 5000")
	f.want(sum, "[0]12", badInput)
	f.want(sum, "[0]\n1\n\n\"x\"\n", `400 {"error":{"code":"InvalidArgument","message":"line 4: …"notRun":false}}`)
	f.want(sum, "[0]\n"+strings.Repeat("1", 200), "413 …")
	f.want(double, "[]\n1\n2\n", "200 {\"result\":2}\n{\"result\":4}")
}

func TestBothDirectionsAtOnce(t *testing.T) {
	f, _ := serve(t, gateway.Config{})
	for _, http2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(f.gateway)
		server.EnableHTTP2 = http2
		server.StartTLS()
		body, send := io.Pipe()
		go io.WriteString(send, "[]\n1\n") //nolint:errcheck // the answer shows it
		response, err := server.Client().Post(server.URL+double, "application/x-ndjson", body)
		must(t, err)
		lines := bufio.NewScanner(response.Body)
		for _, step := range [][2]string{{`{"result":2}`, "5\n"}, {`{"result":10}`, "-1\n"}} {
			if !lines.Scan() || lines.Text() != step[0] {
				t.Fatalf("%s: got %q, %v", response.Proto, lines.Text(), lines.Err())
			}
			_, err = io.WriteString(send, step[1])
			must(t, err)
		}
		if lines.Scan() || lines.Err() != nil { // the provider ends it while the request is still open
			t.Errorf("%s: got %q, %v", response.Proto, lines.Text(), lines.Err())
		}
		send.Close()
		response.Body.Close()
		server.Close()
	}
}

func TestSlowAndBrokenClients(t *testing.T) {
	network, counted := rpctest.New(t), make(chan struct{})
	rpctest.Serve[Users](network, 1, users{counted})
	f := start(t, network, gateway.Config{ClientTimeout: time.Second})
	f.await(get, "[1]", "200 …")
	const anyError = 0 // net/http cancels the call as the stream breaks, and either may be reported
	cut := f.raw(sum, 100, "[0]\n12")
	must(t, cut.(*net.TCPConn).CloseWrite())
	f.raw(count, 18, "[2000000000,false]") // and never reads
	for conn, want := range map[net.Conn]int{
		f.raw(get, 100, "[1"): 408, f.raw(sum, 100, "[0]\n1"): anyError, f.raw("/nothing", 100, "[1"): 404, f.raw(get, 1<<40, ""): 413, cut: anyError,
	} {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		if conn.Close(); response.StatusCode != want && (want != anyError || response.StatusCode < 400) {
			t.Errorf("got %s, want %d", response.Status, want)
		}
		response.Body.Close()
	}
	select {
	case <-counted:
	case <-time.After(time.Minute):
		t.Error("a client that does not read still holds its stream")
	}
}

func TestASlowMethodIsNoSlowClient(t *testing.T) {
	f, provider := serve(t, gateway.Config{ClientTimeout: 500 * time.Millisecond})
	f.await(get, "[1]", "200 …")
	provider.Slow(700 * time.Millisecond)
	f.want(get, "[1]", `200 {"ID":1,"name":"Ada"}`)
	f.want("/shop.Users/Metadata", "", "200 {}")
}

func TestBadConfigs(t *testing.T) {
	client, named := rpctest.New(t).Client(rpc.ClientConfig{}), []string{"shop.Users"}
	for want, config := range map[string]gateway.Config{
		"needs a Client":  {Services: named},
		"at least one":    {Client: client},
		"not a service":   {Client: client, Services: []string{"shop.*"}},
		"of a header":     {Client: client, Services: named, Headers: []string{"X-User: 1"}},
		"not an origin":   {Client: client, Services: named, Origins: []string{"null"}},
		"not be negative": {Client: client, Services: named, MaxBody: -1},
	} {
		if _, err := gateway.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOpenAPI(t *testing.T) {
	f, _ := serve(t, gateway.Config{Headers: []string{"X-User"}})
	response, err := f.http.Get("http://" + f.addr + "/openapi.json")
	must(t, err)
	defer response.Body.Close()
	var doc struct {
		Paths      map[string]json.RawMessage
		Components struct{ Schemas map[string]json.RawMessage }
	}
	must(t, json.NewDecoder(response.Body).Decode(&doc))
	if len(doc.Paths) != 7 || len(doc.Components.Schemas) != 5 {
		t.Errorf("%d paths and %d types", len(doc.Paths), len(doc.Components.Schemas))
	}
	const user, tree = `{"$ref":"#/components/schemas/gateway_test.User"}`, `{"$ref":"#/components/schemas/gateway_test.Tree"}`
	for want, text := range map[string]json.RawMessage{
		`"prefixItems":[{"type":"integer","format":"int64"}]`: doc.Paths[get],
		`"name":"X-User","in":"header"`:                       doc.Paths[get],
		`"application/x-ndjson"`:                              doc.Paths[count],
		`"Manager":{"anyOf":[` + user + `,{"type":"null"}]}`:  doc.Components.Schemas["gateway_test.User"],
		`{"type":["array","null"],"items":` + tree + `}`:      doc.Components.Schemas["gateway_test.Tree"],
		`"maximum":18446744073709551615`:                      doc.Components.Schemas["gateway_test.Everything"],
	} {
		if compact, _ := json.Marshal(text); !strings.Contains(string(compact), want) {
			t.Errorf("no %s in %s", want, compact)
		}
	}
}
