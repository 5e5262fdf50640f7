package ttl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	longest = 100 * 365 * day
)

// When is what a user typed for a TTL: a length of time or a moment.
type When struct {
	By time.Duration
	At time.Time
}

var (
	typedPart  = regexp.MustCompile(`(\d+(?:\.\d+)?|\.\d+)\s*([A-Za-z]+)\s*`)
	looksDated = regexp.MustCompile(`(?i)^\d+[-/.]\d+[-/.]\d+|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
	dayOrMonth = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d+`)
	units      = map[time.Duration][]string{
		time.Second: {"s", "sec", "secs", "second", "seconds"},
		time.Minute: {"m", "min", "mins", "minute", "minutes"},
		time.Hour:   {"h", "hr", "hrs", "hour", "hours"},
		day:         {"d", "day", "days"},
		7 * day:     {"w", "wk", "wks", "week", "weeks"},
	}
)

// ParseWhen reads a duration or a time as people type them, and refuses what could mean two things.
func ParseWhen(text string) (When, error) {
	text = strings.Join(strings.Fields(text), " ")
	if looksDated.MatchString(text) {
		at, err := parseMoment(text)
		return When{At: at}, err
	}
	by, err := parseLength(strings.TrimPrefix(text, "+"))
	return When{By: by}, err
}

func parseLength(text string) (time.Duration, error) {
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return 0, fmt.Errorf("%q has no unit: type %[2]sm, %[2]sh or %[2]sd", text, text)
	}
	if text == "" || typedPart.ReplaceAllString(text, "") != "" {
		return 0, fmt.Errorf("%q is neither a duration such as 90m, 2h or 1d12h nor a time such as 2030-01-31T18:00Z", text)
	}
	var total float64
	for _, part := range typedPart.FindAllStringSubmatch(text, -1) {
		unit, err := parseUnit(part[1], part[2])
		if err != nil {
			return 0, err
		}
		count, _ := strconv.ParseFloat(part[1], 64)
		total += count * float64(unit)
	}
	switch {
	case total > float64(longest):
		return 0, fmt.Errorf("%q is over 100 years, and long durations overflow in Kyverno: type a shorter one, or remove the TTL", text)
	case total < float64(time.Second):
		return 0, errors.New("the duration must be at least 1s")
	}
	return time.Duration(total), nil
}

func parseUnit(count, unit string) (time.Duration, error) {
	lower := strings.ToLower(unit)
	switch {
	case unit == "M":
		return 0, fmt.Errorf("%sM is ambiguous: type %[1]sm for minutes, or days such as 30d for a month", count)
	case strings.HasPrefix(lower, "mo"), strings.HasPrefix(lower, "y"):
		return 0, fmt.Errorf("%s%s is ambiguous, as months and years differ in length: type days such as 30d or 365d, or a date",
			count, unit)
	}
	for length, names := range units {
		if slices.Contains(names, lower) {
			return length, nil
		}
	}
	return 0, fmt.Errorf("unknown unit %q: type s, m, h, d or w", unit)
}

func parseMoment(text string) (time.Time, error) {
	if dayOrMonth.MatchString(text) {
		return time.Time{}, fmt.Errorf("%q is ambiguous, as day and month may be swapped: type YYYY-MM-DD", text)
	}
	clean := strings.NewReplacer(" UTC", "Z", "UTC", "Z", " GMT", "Z", ",", "", "/", "-").Replace(strings.ToUpper(text))
	for _, date := range []string{"2006-1-2", "2006.1.2", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006"} {
		// A date alone is midnight UTC, as in the label.
		if at, err := time.Parse(date, clean); err == nil {
			return at, nil
		}
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", "T150405", "T1504"} {
			for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
				if at, err := time.Parse(date+clock+zone, clean); err == nil {
					return at.UTC(), nil
				}
			}
			if at, err := time.Parse(date+clock, clean); err == nil {
				return time.Time{}, fmt.Errorf("%q has no time zone: type %s for UTC, or end it with an offset such as +01:00",
					text, at.Format(time.RFC3339))
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a valid date: type one such as 2030-01-31 or 2030-01-31T18:00Z", text)
}
