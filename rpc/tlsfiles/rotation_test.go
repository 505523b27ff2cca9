package tlsfiles_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/tlsfiles"
)

func TestMovingToANewAuthorityWithoutARestart(t *testing.T) {
	old, next := root("old"), root("next")
	provider, consumer := files(t, old.issue("users"), old), files(t, old.issue("web-1"), old)
	addr, secure := serveFiles(t, provider), must(tlsfiles.Client(consumer, "users"))
	secure.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	open := dial(t, addr, rpc.ClientConfig{TLS: secure})
	must(open.Who(t.Context()))

	install(provider, next.issue("users"), old)
	expect(t, addr, secure, "unknown authority")
	write(consumer.CA, old.chain, next.chain)
	expect(t, addr, secure, "web-1 true")
	write(provider.CA, next.chain)
	expect(t, addr, secure, "unknown certificate authority")
	install(consumer, next.issue("web-2"), next)
	expect(t, addr, secure, "web-2 true")
	install(provider, old.issue("users"), next)
	expect(t, addr, secure, "unknown authority")

	if got := must(open.Who(t.Context())); got != "web-1 true" {
		t.Errorf("the open connection has the caller %q", got)
	}
}

func TestAKubernetesSecretVolume(t *testing.T) {
	ca, dir := root("ca"), t.TempDir()
	publish := func(name string) {
		version := filepath.Dir(files(t, ca.issue(name), ca).Cert)
		if err := os.Symlink(version, filepath.Join(dir, "..data_tmp")); err != nil {
			t.Skip(err)
		}
		check(os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
	}
	publish("web-1")
	for _, name := range []string{"tls.crt", "tls.key", "ca.crt"} {
		check(os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)))
	}
	addr, secure := serveFiles(t, files(t, ca.issue("users"), ca)), must(tlsfiles.Client(filesIn(dir), "users"))
	expect(t, addr, secure, "web-1 true")
	publish("web-2")
	expect(t, addr, secure, "web-2 true")
}

func shownBy(server *tls.Config) string { return must(server.GetCertificate(nil)).Leaf.DNSNames[0] }

func TestBadFilesKeepTheOldPairLoudly(t *testing.T) {
	ca := root("ca")
	next := ca.authority("intermediate").issue("next")
	for want, spoil := range map[string]func(tlsfiles.Config){
		"does not match": func(c tlsfiles.Config) { write(c.Cert, next.chain) },
		"half-written":   func(c tlsfiles.Config) { write(c.Cert, next.chain[:len(next.chain)-99]); write(c.Key, next.keyPEM) },
		"no PEM block":   func(c tlsfiles.Config) { write(c.Key) },
		"tls.key":        func(c tlsfiles.Config) { check(os.Remove(c.Key)) },
		"larger than":    func(c tlsfiles.Config) { write(c.Cert, make([]byte, 5<<20)) },
		"expired":        func(c tlsfiles.Config) { install(c, ca.sign(x509.Certificate{NotAfter: time.Unix(1, 0)}), ca) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var log bytes.Buffer
			c := files(t, ca.issue("old"), ca)
			c.Logger = slog.New(slog.NewTextHandler(&log, nil))
			server := must(tlsfiles.Server(c))
			spoil(c)
			for range 3 {
				if got := shownBy(server); got != "old" {
					t.Errorf("%s: the certificate is %q", want, got)
				}
				time.Sleep(40 * time.Second)
			}
			if strings.Count(log.String(), "level=ERROR") != 2 || !strings.Contains(log.String(), want) {
				t.Errorf("want %q at once and after a minute, got\n%s", want, &log)
			}
			if _, err := tlsfiles.Server(c); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("starting on these files gave %v, want %q", err, want)
			}
			if install(c, next, ca); shownBy(server) != "next" {
				t.Errorf("%s: the mended files are not used", want)
			}
		})
	}
}

func TestABundleCutInsideABlockKeepsTheOldOne(t *testing.T) {
	first, second := root("first"), root("second")
	c := files(t, first.issue("users"), second)
	server := must(tlsfiles.Server(c))
	for cut := 1; cut < len(second.chain)-1; cut++ {
		write(c.CA, first.chain, second.chain[:cut])
		if !must(server.GetConfigForClient(nil)).ClientCAs.Equal(server.ClientCAs) {
			t.Fatalf("a bundle cut %d bytes into its second certificate was taken", cut)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	ca := root("ca")
	addr, own := serveFiles(t, files(t, ca.issue("users"), ca)), ca.issue("web")
	for _, save := range []func([]byte) []byte{
		func(b []byte) []byte {
			return append([]byte("\uFEFF"), bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n"))...)
		},
		func(b []byte) []byte { return slices.Concat([]byte("# for the shop\n\n"), b, []byte("\n\n# the end")) },
		func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte(" \n")) },
		bytes.TrimSpace,
	} {
		c := filesIn(t.TempDir())
		c.Key = c.Cert
		write(c.Cert, save(slices.Concat(own.keyPEM, own.chain)))
		write(c.CA, save(ca.chain))
		expect(t, addr, must(tlsfiles.Client(c, "users")), "web true")
	}
}

func TestMistakesAreRefused(t *testing.T) {
	ca := root("ca")
	c := files(t, ca.issue("users"), ca)
	refused := func(want string) func(*tls.Config, error) {
		return func(_ *tls.Config, err error) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	refused("name the providers")(tlsfiles.Client(c))
	for _, name := range []string{"", " ", "users:443", "*", "spiffe://shop/*", "a,b", "spiffe:/shop"} {
		refused("must be one DNS name")(tlsfiles.Client(c, "users", name))
	}
	refused("either CA")(tlsfiles.Server(tlsfiles.Config{Cert: c.Cert, Key: c.Key}))
	refused("either CA")(tlsfiles.Server(tlsfiles.Config{Cert: c.Cert, Key: c.Key, CA: c.CA, OneWay: true}))
	refused("Cert and Key must")(tlsfiles.Server(tlsfiles.Config{Cert: c.Cert, CA: c.CA}))
	refused("either Cert")(tlsfiles.Client(tlsfiles.Config{CA: c.CA}, "users"))
	refused("CA must")(tlsfiles.Client(tlsfiles.Config{Cert: c.Cert, Key: c.Key}, "users"))
	refused("(PRIVATE KEY) is not a certificate")(tlsfiles.Server(tlsfiles.Config{Cert: c.Cert, Key: c.Key, CA: c.Key}))
}

// What following the files adds to a provider's handshake.
func BenchmarkUnchangedFiles(b *testing.B) {
	ca := root("ca")
	server := must(tlsfiles.Server(files(b, ca.issue("users"), ca)))
	for b.Loop() {
		shownBy(must(server.GetConfigForClient(nil)))
	}
}
