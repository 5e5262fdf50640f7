package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/theme"
)

func plain(text string) Span { return Span{text, theme.Plain} }
func muted(text string) Span { return Span{text, theme.Muted} }
func good(text string) Span  { return Span{text, theme.Good} }
func warn(text string) Span  { return Span{text, theme.Warn} }
func bad(text string) Span   { return Span{text, theme.Bad} }

func orDash(text string) Span {
	if text == "" {
		return muted("-")
	}
	return plain(text)
}

func number(n int) Span {
	if n == 0 {
		return muted("0")
	}
	return plain(strconv.Itoa(n))
}

// counted is "3 fail", or nothing for none.
func counted(n int, what string, role theme.Role) Span {
	if n == 0 {
		return Span{}
	}
	return Span{fmt.Sprintf("%d %s", n, what), role}
}

// Dotted joins the spans that have text.
func Dotted(spans ...Span) Line {
	var line Line
	for _, span := range spans {
		if span.Text != "" && len(line) > 0 {
			line = append(line, muted(" · "))
		}
		if span.Text != "" {
			line = append(line, span)
		}
	}
	return line
}

// Bar shows a share from 0 to 1. Any share above nothing shows.
func Bar(share float64, width int) string {
	full := min(max(int(share*float64(width)+0.5), 0), width)
	if share > 0 {
		full = max(full, 1)
	}
	return strings.Repeat("━", full) + strings.Repeat("·", width-full)
}

// sparkline draws the last values against a ceiling, or against their own peak if that is higher.
func sparkline[N int | int64](values []N, ceiling N, width int) string {
	levels := []rune("▁▂▃▄▅▆▇")
	values = values[max(0, len(values)-width):]
	var line []rune
	for _, value := range values {
		line = append(line, levels[max(value, 0)*N(len(levels)-1)/max(ceiling, slices.Max(values), 1)])
	}
	return string(line)
}

// countdown ticks each second for as long as seconds matter.
func countdown(left time.Duration) string {
	seconds := int((left + time.Second - 1).Seconds())
	if days := seconds / 86400; days >= 100 {
		return fmt.Sprintf("%dd", days)
	} else if days > 0 {
		return fmt.Sprintf("%dd %02d:%02d:%02d", days, seconds/3600%24, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

func severitySpan(severity string) Span {
	roles := map[string]theme.Role{"critical": theme.Bad, "high": theme.Warn, "warning": theme.Warn, "medium": theme.Info}
	if role, known := roles[severity]; known {
		return Span{severity, role}
	}
	return muted(cmp.Or(severity, "-"))
}

var modeRoles = map[policy.Mode]theme.Role{
	policy.Enforce:   theme.Good,
	policy.Audit:     theme.Info,
	policy.Mixed:     theme.Warn,
	policy.Uncertain: theme.Warn,
	policy.None:      theme.Muted,
}

func modeSpan(mode policy.Mode) Span { return Span{string(mode), modeRoles[mode]} }

// fact is one labelled line of a detail. Without a value it is left out.
func fact(label string, value Span) Line {
	if value.Text == "" {
		return nil
	}
	return Line{muted(padLabel(label)), value}
}

func padLabel(label string) string { return fmt.Sprintf("%-13s ", label) }

func facts(lines ...Line) []Line {
	return slices.DeleteFunc(lines, func(line Line) bool { return line == nil })
}

func heading(text string) []Line { return []Line{{}, Text(theme.Accent, text)} }

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// stamp is a JSON time, or null.
func stamp(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return new(at.UTC().Truncate(time.Second))
}

// list is a JSON array, never null.
func list[T any](items []T) []T { return append([]T{}, items...) }
