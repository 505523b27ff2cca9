package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/strategy"
)

// edit reads the request's forms, with the parser that reads rule files.
func (r *Request) edit() (func(*control.Draft) error, error) {
	switch r.Op {
	case "rule":
		return r.editRule()
	case "reply":
		return r.editReply()
	case "override":
		return r.editOverride()
	case "force":
		return func(d *control.Draft) error { return setBreaker(d, r.Name, "open") }, nil
	}
	return nil, fmt.Errorf("there is no operation %q", r.Op)
}

// forms returns Was and Value, with nil for one that is absent.
func forms[T any](r *Request) (was, value *T, err error) {
	for _, part := range []struct {
		text json.RawMessage
		into **T
	}{{r.Was, &was}, {r.Value, &value}} {
		if len(part.text) > 0 {
			err = errors.Join(err, json.Unmarshal(part.text, part.into))
		}
	}
	if err == nil && was == nil && value == nil {
		err = fmt.Errorf("the request has no %s", r.Op)
	}
	return was, value, err
}

func (r *Request) editRule() (func(*control.Draft) error, error) {
	was, rule, err := forms[strategy.Rule](r)
	return func(d *control.Draft) error {
		switch {
		case was == nil:
			return d.AddRule(*rule)
		case rule == nil:
			return d.RemoveRule(r.Name, was)
		default:
			return d.PutRule(r.Name, was, *rule)
		}
	}, err
}

// Reply is a reply as its form has it. JSON is text, since a browser would round its large numbers.
type Reply struct {
	Status   string            `json:"status,omitempty"`
	JSON     string            `json:"json,omitempty"`
	Text     string            `json:"text,omitempty"`
	Redirect string            `json:"redirect,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Mode     string            `json:"mode,omitempty"`
}

func modeOf(off bool) string {
	if off {
		return strategy.Off.String()
	}
	return ""
}

func replyForm(r strategy.Reply) Reply {
	form := Reply{JSON: string(r.JSON), Text: r.Text, Redirect: r.Redirect, Headers: r.Headers, Mode: modeOf(r.Off)}
	if r.Status != 0 {
		form.Status = strconv.Itoa(r.Status)
	}
	return form
}

func (f *Reply) parse() (*strategy.Reply, error) {
	if f == nil {
		return nil, nil
	}
	var body json.RawMessage
	if strings.TrimSpace(f.JSON) != "" {
		if err := json.Unmarshal([]byte(f.JSON), &body); err != nil {
			return nil, fmt.Errorf("json: %w", err)
		}
	}
	type inFile struct {
		*Reply
		JSON json.RawMessage `json:"json,omitempty"`
	}
	file, err := json.Marshal(map[string]map[string]inFile{"replies": {"form": {f, body}}})
	if err != nil {
		return nil, err
	}
	rules, err := strategy.ParseRules(file)
	if err != nil {
		return nil, err
	}
	return new(rules.Replies["form"]), nil
}

func (r *Request) editReply() (func(*control.Draft) error, error) {
	wasForm, form, err := forms[Reply](r)
	if err != nil {
		return nil, err
	}
	if r.Name == "" {
		return nil, errors.New("name: a reply needs one, for rules to refer to")
	}
	was, wasErr := wasForm.parse()
	reply, err := form.parse()
	return func(d *control.Draft) error {
		if reply == nil {
			return d.RemoveReply(r.Name, was)
		}
		if _, taken := d.Replies[r.Name]; taken && was == nil {
			return plain{fmt.Sprintf("name: there already is a reply %q", r.Name), registry.ErrConflict}
		}
		return d.PutReply(r.Name, was, *reply)
	}, errors.Join(wasErr, err)
}

// Override is an override as its form has it.
type Override struct {
	Policy string    `json:"policy"`
	Until  time.Time `json:"until,omitzero"`
	For    string    `json:"for,omitempty"` // a duration from now, in place of Until
	Mode   string    `json:"mode,omitempty"`
}

func (r *Request) editOverride() (func(*control.Draft) error, error) {
	was, form, err := forms[Override](r)
	if err != nil {
		return nil, err
	}
	var next strategy.Override
	if form != nil {
		if next, err = form.parse(); err != nil {
			return nil, err
		}
	}
	return func(d *control.Draft) error {
		switch there, ok := d.Methods[r.Name]; {
		case ok && was == nil:
			return plain{fmt.Sprintf("method: %s already has the override %q: edit that one", r.Name, there.Policy), registry.ErrConflict}
		case was != nil && (!ok || there.Policy.String() != was.Policy || !there.Until.Equal(was.Until) || modeOf(there.Off) != was.Mode):
			return plain{fmt.Sprintf("the override of %s has lapsed, or someone else changed it meanwhile: look at it again", r.Name), registry.ErrConflict}
		case form == nil:
			return d.UnsetPolicy(r.Name)
		case there.Policy == next.Policy && there.Until.Equal(next.Until) && there.Off == next.Off:
			return nil // a new spelling alone is no change
		}
		d.Methods[r.Name] = next
		return nil
	}, nil
}

func (f *Override) parse() (o strategy.Override, err error) {
	if o.Policy, err = strategy.Parse(f.Policy); err != nil {
		return o, fmt.Errorf("policy: %w", err)
	}
	if o.Policy.IsZero() {
		return o, errors.New("policy: give at least one key=value")
	}
	o.Off = f.Mode == modeOf(true)
	if o.Until = f.Until; f.For != "" {
		lifetime, err := time.ParseDuration(f.For)
		if err != nil || lifetime < time.Second {
			return o, fmt.Errorf("for: %q is not a duration of a second or more, such as 30m", f.For)
		}
		o.Until = time.Now().Add(lifetime).Truncate(time.Second).UTC()
	}
	return o, nil
}

// plain is an error in a form's words, which still matches its cause.
type plain struct {
	text  string
	cause error
}

func (p plain) Error() string { return p.text }
func (p plain) Unwrap() error { return p.cause }

func invalid(err error) error { return tidy(plain{err.Error(), control.ErrInvalid}) }

// placeInFile matches where the parser says a mistake is, which means nothing to someone who sees a form.
var placeInFile = regexp.MustCompile(`^(line \d+: )?(rules: rule \d+: |replies: "?form"?: )?`)

func tidy(err error) error { return plain{placeInFile.ReplaceAllString(err.Error(), ""), err} }
