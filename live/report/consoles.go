package report

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/seawall/seawall/registry"
)

// ConsolesKey names the document that lists the consoles which may read reports. Whoever may write it may read them.
const ConsolesKey = "consoles"

// A console that crashes leaves its name behind, harmlessly, until newer ones push it out.
const maxConsoles = 64

type consoleList struct {
	Version  int      `json:"version"`
	Consoles []string `json:"consoles"` // oldest first
}

// Consoles returns the names that a document lists. A damaged one lists none, so that each console enrols again.
func Consoles(doc registry.Document) []string {
	var list consoleList
	if json.Unmarshal(doc.Body, &list) != nil {
		return nil
	}
	return list.Consoles
}

// Enrol lists a console, or with listed false takes it off the list.
func Enrol(ctx context.Context, store registry.Store, name string, listed bool) error {
	for {
		doc, err := store.Get(ctx, ConsolesKey)
		if err != nil && !errors.Is(err, registry.ErrCorrupt) {
			return err
		}
		names := Consoles(doc)
		switch {
		case slices.Contains(names, name) == listed:
			return nil
		case listed:
			names = append(names[max(0, len(names)+1-maxConsoles):], name)
		default:
			names = slices.DeleteFunc(names, func(n string) bool { return n == name })
		}
		body, err := json.Marshal(consoleList{1, names})
		if err != nil {
			return err
		}
		_, err = store.Put(ctx, ConsolesKey, registry.Document{Version: doc.Version, Author: "seawall console", Body: body})
		if !errors.Is(err, registry.ErrConflict) {
			return err
		}
	}
}
