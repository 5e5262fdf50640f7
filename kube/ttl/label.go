package ttl

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/kytop/kytop/kube/words"
)

const timeLayout = "2006-01-02T150405Z"

// Reading is what Kyverno makes of a label value.
type Reading struct {
	Value    string
	Valid    bool
	Deadline time.Time
	// Misleading explains a value that parses, but not as it seems to.
	Misleading string
}

// Read parses a label value exactly as Kyverno does. A duration counts from creation.
func Read(value string, created time.Time) Reading {
	if length, err := strfmt.ParseDuration(value); err == nil {
		return Reading{Value: value, Valid: true, Deadline: created.Add(length), Misleading: misleading(value, length)}
	}
	for _, layout := range []string{timeLayout, time.DateOnly} {
		if deadline, err := time.Parse(layout, value); err == nil {
			return Reading{Value: value, Valid: true, Deadline: deadline}
		}
	}
	return Reading{Value: value}
}

// Format gives the label value for an absolute deadline, rounded up to the second.
func Format(deadline time.Time) string {
	return deadline.Add(time.Second - 1).UTC().Format(timeLayout)
}

var labelPart = regexp.MustCompile(`(\d+)([A-Za-z]+)`)

// misleading explains where Kyverno's lenient parser drops or bends a part of the value.
func misleading(value string, length time.Duration) string {
	if _, err := time.ParseDuration(value); err == nil {
		return ""
	}
	readAs := "Kyverno reads it as " + words.Span(length)
	var nanoseconds float64
	for _, part := range labelPart.FindAllStringSubmatch(value, -1) {
		unit, err := strfmt.ParseDuration("1" + part[2])
		if err != nil {
			return fmt.Sprintf("%s: the unit %q is dropped", readAs, part[2])
		}
		if part[2] == "M" {
			return readAs + ": M is minutes, not months"
		}
		count, _ := strconv.ParseFloat(part[1], 64)
		nanoseconds += count * float64(unit)
	}
	switch {
	case nanoseconds >= math.MaxInt64:
		return "the duration overflows, so Kyverno's deadline is arbitrary"
	case strings.Contains(value, "."):
		return readAs + ": what precedes the dot is dropped"
	case labelPart.ReplaceAllString(value, "") != "":
		return fmt.Sprintf("%s: %q is dropped", readAs, labelPart.ReplaceAllString(value, ""))
	}
	return ""
}
