package main

import (
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func TestRun(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, false); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"200 OK\n" + `{"id":42,"name":"Ada"}`,
		"404 Not Found\n" + `{"error":{"code":"NotFound","name":"shop.NoUser"`,
		"Seawall-Degraded: true\n" + `{"id":13,"name":"guest"}`,
		`{"result":{"id":9007199254740993,"name":"Grace"}}`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
