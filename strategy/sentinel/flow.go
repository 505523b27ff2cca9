package sentinel

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/seawall/seawall/strategy"
)

// Java's controlBehavior is these two bits.
const (
	javaWarmUp = 1
	javaPace   = 2
)

func (c *conversion) javaLimit(period time.Duration) error {
	if c.in.Grade != 0 && c.in.Grade != 1 {
		return unknownValue("grade", c.in.Grade)
	}
	if c.in.ControlBehavior&^(javaWarmUp|javaPace) != 0 {
		return unknownValue("controlBehavior", c.in.ControlBehavior)
	}
	return c.limit(c.in.Grade == 0, c.in.Count, period)
}

func (c *conversion) javaFlow() error {
	if err := c.javaLimit(time.Second); err != nil {
		return err
	}
	switch app := strings.TrimSpace(c.in.LimitApp); strings.ToLower(app) {
	case "default":
	case "other":
		c.out.From = strategy.FromOthers
	default:
		c.out.From = app
	}
	if c.in.Strategy == 2 && c.in.RefResource == "" {
		return errors.New("it names no entry in refResource")
	}
	switch c.in.Strategy {
	case 0:
	case 1:
		if err := c.associate(); err != nil {
			return err
		}
	case 2:
		c.out.Entry = c.resource(c.in.RefResource)
	default:
		return unknownValue("strategy", c.in.Strategy)
	}
	c.cluster()
	c.shape(c.in.ControlBehavior&javaWarmUp != 0, c.in.ControlBehavior&javaPace != 0, c.in.MaxQueueingTimeMs)
	return nil
}

func (c *conversion) associate() error {
	switch ref := c.in.RefResource; {
	case ref == "":
		return errors.New("it names no associated resource in refResource")
	case strings.HasPrefix(ref, "/"):
		return errors.New(`its refResource is a path, and when needs the route's method too, as in "POST /orders"`)
	case ref != c.in.Resource:
		c.out.When = c.resource(ref)
	}
	return nil
}

func (c *conversion) goFlow() error {
	in := &c.in
	switch {
	case in.TokenCalculateStrategy == 2:
		return errors.New("a threshold that follows memory use has no counterpart")
	case in.TokenCalculateStrategy&^1 != 0:
		return unknownValue("tokenCalculateStrategy", in.TokenCalculateStrategy)
	case in.ControlBehavior&^1 != 0:
		return unknownValue("controlBehavior", in.ControlBehavior)
	case in.RelationStrategy&^1 != 0:
		return unknownValue("relationStrategy", in.RelationStrategy)
	case in.RelationStrategy == 1:
		if err := c.associate(); err != nil {
			return err
		}
	}
	if err := c.limit(false, in.Threshold, span(cmp.Or(in.StatIntervalInMs, 1000), time.Millisecond)); err != nil {
		return err
	}
	c.shape(in.TokenCalculateStrategy == 1, in.ControlBehavior == 1, in.MaxQueueingTimeMs)
	return nil
}

func (c *conversion) isolation() error {
	if c.in.MetricType != 0 {
		return unknownValue("metricType", c.in.MetricType)
	}
	if c.in.Threshold == 0 {
		return errors.New("a threshold of 0 is invalid in Sentinel too")
	}
	return c.limit(true, c.in.Threshold, 0)
}

func (c *conversion) authority() error {
	var callers []string
	for name := range strings.SplitSeq(c.in.LimitApp, ",") {
		if name = strings.TrimSpace(name); name != "" {
			callers = append(callers, name)
		}
	}
	switch c.in.Strategy {
	case 0:
		c.out.Allow = callers
		c.differs("an anonymous caller, which Sentinel lets through, is refused")
	case 1:
		c.out.Deny = callers
	default:
		return unknownValue("strategy", c.in.Strategy)
	}
	c.differs("only verified callers match, unless the program trusts declared names")
	return nil
}
