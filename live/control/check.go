package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seawall/seawall/injection"
	"github.com/seawall/seawall/live/report"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/strategy"
)

// CheckFile reads a rule file and makes every check that needs no registry, Lua syntax included.
func CheckFile(data []byte) (*strategy.Rules, error) {
	rules, err := strategy.ParseRules(data)
	if err != nil {
		return nil, marked{err, ErrInvalid}
	}
	if err := new(checker).overrides(context.Background(), new(strategy.Rules), &Draft{Rules: rules}); err != nil {
		return nil, err
	}
	return rules, nil
}

// checker checks overrides for one write, and asks each service once however often that is retried.
type checker struct {
	providers *Providers
	asked     map[string]description
}

type description struct {
	*rpc.Description
	err error
}

// overrides checks only the values that are new, so that nothing stands in the way of lifting one.
func (c *checker) overrides(ctx context.Context, before *strategy.Rules, d *Draft) error {
	added := map[string]strategy.Settings{}
	for method, o := range d.Methods {
		keys := filterKeys(o.Policy, func(key, value string) bool {
			old, _ := before.Methods[method].Policy.Get(key)
			return !o.Off && (old != value || before.Methods[method].Off)
		})
		if !keys.IsZero() {
			added[method] = keys
		}
	}
	methods := slices.Sorted(maps.Keys(added))
	for _, method := range methods {
		if script := scriptOf(added[method]); script != "" {
			if err := injection.Check(script); err != nil {
				return errorf(ErrInvalid, "%s: injection: %w", method, err)
			}
		}
	}
	if c.providers == nil || d.restored {
		return nil
	}
	c.ask(ctx, methods)
	for _, method := range methods {
		if err := c.override(method, added[method], d); err != nil {
			return err
		}
	}
	return nil
}

// firstRule keeps the adding of one rule from taking away those that an App's processes run from a file.
// They are listed only once a console has enrolled, so without one there is only the warning.
func (c *checker) firstRule(ctx context.Context, app string, d *Draft) error {
	const text = "this is the first rule stored for the App %q, and replaces the local rules of the processes that follow it"
	if c.providers != nil {
		instances, err := registry.List(ctx, c.providers.Registry, "")
		if err != nil {
			return err
		}
		if slices.ContainsFunc(instances, func(i registry.Instance) bool { return i.App == app && report.Reports(i) }) {
			return d.doubt(text+": apply their file first", app)
		}
	}
	d.warn(text, app)
	return nil
}

// ask describes the methods' services all at once, since each may be frozen.
func (c *checker) ask(ctx context.Context, methods []string) {
	if deadline, ok := ctx.Deadline(); ok { // leave time for a forced write
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	var all sync.WaitGroup
	answers := map[string]*description{}
	for _, method := range methods {
		service, _, _ := strings.Cut(method, "/")
		if _, known := c.asked[service]; !known && answers[service] == nil {
			answer := new(description)
			answers[service] = answer
			all.Go(func() { answer.Description, answer.err = c.providers.Describe(ctx, service) })
		}
	}
	all.Wait()
	for service, answer := range answers {
		c.asked[service] = *answer
	}
}

func (c *checker) override(method string, keys strategy.Settings, d *Draft) error {
	service, name, _ := strings.Cut(method, "/")
	described := c.asked[service]
	if described.err != nil {
		return d.doubt("%s cannot be checked: %v", method, described.err)
	}
	targets := described.Methods
	if name != "*" {
		m, err := FindMethod(described.Description, name)
		if err != nil {
			return d.doubt("%v", err)
		}
		targets = []rpc.MethodDescription{*m}
	}
	for _, key := range PolicyKeys() {
		if one := filterKeys(keys, func(k, _ string) bool { return k == key }); !one.IsZero() {
			if err := checkKey(service, targets, one, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKey refuses a key that applies to none of the methods, and names those that it passes over.
func checkKey(service string, methods []rpc.MethodDescription, key strategy.Settings, d *Draft) error {
	var passedOver []string
	var why error
	for _, m := range methods {
		if err := strategy.CheckOverride(m.Shape(), m.Published(), key); err != nil {
			passedOver, why = append(passedOver, service+"/"+m.Name), err
		} else if script := scriptOf(key); script != "" {
			if err := checkScript(script, injection.Signature{Method: service + "/" + m.Name, Args: m.Args, Result: m.Result}, d); err != nil {
				return err
			}
		}
	}
	switch {
	case why == nil:
	case len(passedOver) == len(methods):
		return errorf(ErrInvalid, "%s: %w", strings.Join(passedOver, ", "), why)
	default:
		d.warn("%s does not apply to %s: %v", key, strings.Join(passedOver, ", "), why)
	}
	return nil
}

func checkScript(script string, sig injection.Signature, d *Draft) error {
	switch _, err := injection.Compile(script, sig, nil); {
	case err == nil:
		return nil
	case errors.Is(err, injection.ErrUnknownGlobal):
		// Only a consumer's code knows which namespaces it grants.
		return d.doubt("%s: injection: %v", sig.Method, err)
	default:
		return marked{fmt.Errorf("%s: injection: %w", sig.Method, err), ErrInvalid}
	}
}

func scriptOf(keys strategy.Settings) string {
	if script, _ := keys.Get("injection"); script != "off" {
		return script
	}
	return ""
}
