package main

import (
	"encoding/binary"
	"os"
	"slices"
)

// A ledger lists the calls that one provider began to run. Each goes straight to a file, which
// therefore is complete even if the provider is killed.
type ledger struct{ file *os.File }

func createLedger(path string) (ledger, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, 0o600)
	return ledger{file}, err
}

func (l ledger) record(id int) error {
	_, err := l.file.Write(binary.LittleEndian.AppendUint32(nil, uint32(id)))
	return err
}

// readLedger notes on each call that this provider ran it.
func readLedger(path string, provider int, calls []call) error {
	data, err := os.ReadFile(path)
	for entry := range slices.Chunk(data, 4) {
		c := &calls[binary.LittleEndian.Uint32(entry)]
		c.ranOn = append(c.ranOn, provider)
	}
	return err
}
