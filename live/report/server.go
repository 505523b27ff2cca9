package report

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"
)

const reportPath = "/v1/report"

var errNotEnrolled = errors.New("this console is not listed in the registry")

// NewServer returns a process's end of the link, to be run with ServeTLS and no files. It answers only the consoles
// that trusted accepts. gather returns a whole report, with the statistics from a Unix second onwards.
func NewServer(id *Identity, trusted func(console string) bool, gather func(since int64) Report) *http.Server {
	verify := func(console string) error {
		if !trusted(console) {
			return errNotEnrolled
		}
		return nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+reportPath, func(w http.ResponseWriter, r *http.Request) {
		// A connection can outlive its console's place on the list.
		if err := verify(nameOf(r.TLS.PeerCertificates[0])); err != nil {
			w.Header().Set("Connection", "close")
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		since, err := strconv.ParseInt(r.FormValue("since"), 10, 64)
		if err != nil {
			http.Error(w, "since must be a Unix second", http.StatusBadRequest)
			return
		}
		report := gather(since)
		report.omitSetup(r.FormValue("have"))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(report) // the console notices a broken answer
	})
	return &http.Server{
		Handler: mux, TLSConfig: id.tlsConfig(verify),
		ReadTimeout: 5 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 30 * time.Second, MaxHeaderBytes: 4 << 10,
		ErrorLog: log.New(io.Discard, "", 0), // strangers' handshakes must not fill the program's log
	}
}

func (r *Report) omitSetup(have string) {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(r.Setup) // plain data, into a hash
	if r.Digest = fmt.Sprintf("%.16x", sum.Sum(nil)); r.Digest == have {
		r.Setup = nil
	}
}
