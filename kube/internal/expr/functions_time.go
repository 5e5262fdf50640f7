package expr

import (
	"cmp"
	"strconv"
	"time"
)

// timeFunctions are the time_ functions of Kyverno's JMESPath. Its controllers run in UTC.
func (m *machine) timeFunctions() map[string]function {
	current := function{call: func(arguments) (any, error) {
		if m.now.IsZero() {
			return nil, errNoTime
		}
		return stamp(m.now.UTC()), nil
	}}
	return map[string]function{
		"time_now":      current,
		"time_now_utc":  current,
		"time_since":    {takes: texts(3), call: func(a arguments) (any, error) { return timeSince(a, m.now) }},
		"time_parse":    {takes: texts(2), call: timeParse},
		"time_utc":      ofTimes(1, func(t []time.Time) string { return stamp(t[0].UTC()) }),
		"time_diff":     ofTimes(2, func(t []time.Time) string { return t[1].Sub(t[0]).String() }),
		"time_before":   ofTimes(2, func(t []time.Time) bool { return t[0].Before(t[1]) }),
		"time_after":    ofTimes(2, func(t []time.Time) bool { return t[0].After(t[1]) }),
		"time_between":  ofTimes(3, func(t []time.Time) bool { return t[0].After(t[1]) && t[0].Before(t[2]) }),
		"time_add":      ofTimeAndLength(time.Time.Add),
		"time_truncate": ofTimeAndLength(time.Time.Truncate),
	}
}

var errNoTime = unknownError{needs: "the time"}

func stamp(moment time.Time) string { return moment.Format(time.RFC3339) }

func ofTimes[R any](count int, call func([]time.Time) R) function {
	return function{takes: texts(count), call: func(a arguments) (any, error) {
		moments := make([]time.Time, count)
		for i := range moments {
			var err error
			if moments[i], err = time.Parse(time.RFC3339, a.text(i)); err != nil {
				return nil, err
			}
		}
		return call(moments), nil
	}}
}

func ofTimeAndLength(call func(time.Time, time.Duration) time.Time) function {
	return function{takes: texts(2), call: func(a arguments) (any, error) {
		moment, badTime := time.Parse(time.RFC3339, a.text(0))
		length, badLength := time.ParseDuration(a.text(1))
		return stamp(call(moment, length)), cmp.Or(badTime, badLength)
	}}
}

func timeSince(a arguments, now time.Time) (any, error) {
	layout := cmp.Or(a.text(0), time.RFC3339)
	from, err := time.Parse(layout, a.text(1))
	switch {
	case err != nil:
		return nil, err
	case a.text(2) != "":
		until, err := time.Parse(layout, a.text(2))
		return until.Sub(from).String(), err
	case now.IsZero():
		return nil, errNoTime
	}
	return now.Sub(from).String(), nil
}

// timeParse takes a layout that is a number to mean seconds since 1970.
func timeParse(a arguments) (any, error) {
	if _, err := strconv.ParseInt(a.text(0), 10, 64); err == nil {
		seconds, err := strconv.ParseInt(a.text(1), 10, 64)
		return stamp(time.Unix(seconds, 0).UTC()), err
	}
	moment, err := time.Parse(a.text(0), a.text(1))
	return stamp(moment), err
}
