// Package clock reads the monotonic clock as one integer, which is cheaper than a time.Time and
// fits an atomic.
package clock

import (
	"math"
	"time"
)

// Time is nanoseconds since an origin long ago. Every real instant is positive, so zero can mean
// "unset". It ignores jumps of the wall clock and follows the fake clock of testing/synctest.
type Time int64

// Never is later than every instant.
const Never Time = math.MaxInt64

// The origin precedes the year 2000, where synctest's clock starts.
var origin = time.Now().Add(-100 * 365 * 24 * time.Hour)

// Now returns the current instant.
func Now() Time { return Time(time.Since(origin)) }

// Of converts a time.Time.
func Of(t time.Time) Time { return Time(t.Sub(origin)) }

// Add returns t+d, or Never if that overflows.
func (t Time) Add(d time.Duration) Time {
	if d > 0 && t > Never-Time(d) {
		return Never
	}
	return t + Time(d)
}

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Time converts back to a time.Time.
func (t Time) Time() time.Time {
	now := time.Now() // not the origin, whose wall reading may have been left behind by a step of the clock
	return now.Add(t.Sub(Of(now)))
}
