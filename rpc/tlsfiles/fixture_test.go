package tlsfiles_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/tlsfiles"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// identity is a certificate with its key. The zero value signs roots.
type identity struct {
	cert          *x509.Certificate
	signer        ed25519.PrivateKey
	chain, keyPEM []byte
}

func (parent identity) sign(template x509.Certificate) identity {
	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if parent.cert == nil {
		parent.cert, parent.signer = &template, private
	}
	der := must(x509.CreateCertificate(rand.Reader, &template, parent.cert, public, parent.signer))
	return identity{
		cert: must(x509.ParseCertificate(der)), signer: private,
		chain:  slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), parent.chain),
		keyPEM: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}),
	}
}

func (parent identity) authority(name string) identity {
	return parent.sign(x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true})
}

func root(name string) identity { return identity{}.authority(name) }

func (parent identity) issue(name string) identity {
	if strings.Contains(name, "://") {
		return parent.sign(x509.Certificate{URIs: []*url.URL{must(url.Parse(name))}})
	}
	return parent.sign(x509.Certificate{DNSNames: []string{name}})
}

func write(path string, parts ...[]byte) { check(os.WriteFile(path, slices.Concat(parts...), 0o600)) }

func filesIn(dir string) tlsfiles.Config {
	return tlsfiles.Config{Cert: filepath.Join(dir, "tls.crt"), Key: filepath.Join(dir, "tls.key"), CA: filepath.Join(dir, "ca.crt"), Logger: quiet()}
}

func install(c tlsfiles.Config, own, trusted identity) tlsfiles.Config {
	write(c.Cert, own.chain)
	write(c.Key, own.keyPEM)
	write(c.CA, trusted.chain)
	return c
}

func files(t testing.TB, own, trusted identity) tlsfiles.Config {
	return install(filesIn(t.TempDir()), own, trusted)
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

type desk struct {
	_      rpc.Service `rpc:"name=test.Desk timeout=10s"`
	Who    func(context.Context) (string, error)
	Secret func(context.Context) (string, error) `rpc:"readonly cache=1h"`
}

func serve(t *testing.T, config rpc.ServerConfig) (addr string) {
	config.Logger = quiet()
	srv := must(rpc.NewServer(config))
	var runs atomic.Int64
	check(rpc.Register[desk](srv, &desk{
		Who: func(ctx context.Context) (string, error) {
			caller := rpc.CallerOf(ctx)
			return fmt.Sprint(caller.Name, " ", caller.Verified), nil
		},
		Secret: func(ctx context.Context) (string, error) {
			return fmt.Sprint(rpc.Metadata(ctx, "authorization"), " ", runs.Add(1)), nil
		},
	}))
	go func() { check(srv.Serve(context.Background())) }()
	t.Cleanup(func() { srv.Close() })
	return srv.Addr().String()
}

func serveFiles(t *testing.T, c tlsfiles.Config) (addr string) {
	return serve(t, rpc.ServerConfig{TLS: must(tlsfiles.Server(c))})
}

func dial(t *testing.T, addr string, config rpc.ClientConfig) *desk {
	config.Registry, config.Logger = registry.Static(addr), quiet()
	client := must(rpc.NewClient(config))
	t.Cleanup(func() { client.Close() })
	return must(rpc.Bind[desk](client))
}

// expect calls Who on a new connection, claiming to be "admin", and looks for want in the answer or the error.
func expect(t *testing.T, addr string, secure *tls.Config, want string) {
	t.Helper()
	got, err := dial(t, addr, rpc.ClientConfig{Name: "admin", TLS: secure}).Who(t.Context())
	if err != nil {
		got = err.Error()
	}
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
