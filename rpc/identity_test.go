package rpc_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/status"
)

func TestAConnectionDoesNotOutliveItsCertificate(t *testing.T) {
	inWorld(t, func(w *world) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{DNSNames: []string{"provider1"}, NotAfter: time.Now().Add(90 * time.Minute)}
		cert := must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, public, private))))
		trust, handshakes := x509.NewCertPool(), 0
		trust.AddCert(cert)
		w.consumer.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{cert.Raw}, PrivateKey: private}}, RootCAs: trust}
		w.server.TLS = &tls.Config{
			Certificates: w.consumer.TLS.Certificates, ClientCAs: trust, ClientAuth: tls.RequireAndVerifyClientCert,
			VerifyConnection: func(tls.ConnectionState) error { handshakes++; return nil },
		}
		w.impl.Rename = func(ctx context.Context, _ int64, _ string) error {
			caller := rpc.CallerOf(ctx)
			equal(w, "a verified provider1", caller.Verified && caller.Name == "provider1", true)
			return nil
		}
		users := w.users(1, "*", "")
		is(w, users.Rename(w.ctx, 1, ""), nil)
		time.Sleep(61 * time.Minute)
		is(w, users.Rename(w.ctx, 1, ""), nil)
		equal(w, "handshakes", handshakes, 2)
		time.Sleep(30 * time.Minute)
		err := users.Rename(w.ctx, 1, "")
		fails(w, err, status.Unavailable, true)
		says(w, err, "expired")
	})
}

func TestAClientDeclaresItsGuardsApp(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.consumer.Guard = w.guard("version: 1")
		w.impl.Get = func(ctx context.Context, _ int64) (*shop.User, error) {
			equal(w, "verified", rpc.CallerOf(ctx).Verified, false)
			return &shop.User{Name: rpc.CallerOf(ctx).Name}, nil
		}
		equal(w, "name", must(w.users(1, "*", "").Get(w.ctx, 1)).Name, "test")
	})
}
