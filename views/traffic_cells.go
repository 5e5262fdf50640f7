package views

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
)

// quantileSpan warns from half the timeout on, as the doctor does.
func quantileSpan(q *kube.Quantile, timeout time.Duration) Span {
	switch {
	case q == nil:
		return muted("-")
	case timeout > 0 && q.Seconds > timeout.Seconds()/2:
		return bad(q.String() + " !")
	case q.Seconds >= 1:
		return warn(q.String())
	}
	return plain(q.String())
}

func compareQuantiles(a, b *kube.Quantile) int {
	return cmp.Compare(cmp.Or(a, &kube.Quantile{}).Seconds, cmp.Or(b, &kube.Quantile{}).Seconds)
}

// bound is a quantile in JSON.
type bound struct {
	seconds  *float64
	moreThan bool
}

func boundOf(q *kube.Quantile) bound {
	if q == nil {
		return bound{}
	}
	return bound{seconds: &q.Seconds, moreThan: q.MoreThan}
}

// secondsOf is null for no time at all.
func secondsOf(length time.Duration) *float64 {
	if length == 0 {
		return nil
	}
	return new(length.Round(time.Millisecond).Seconds())
}

func lengthSpan(seconds *float64) Span {
	if seconds == nil {
		return muted("-")
	}
	return plain((&kube.Quantile{Seconds: *seconds}).String())
}

func orZero[N int64 | float64](value *N) N {
	if value == nil {
		return 0
	}
	return *value
}

func countSpan(count *int64) Span {
	if count == nil {
		return muted("unknown")
	}
	return number(int(*count))
}

func alarming(count int64) Span {
	if count == 0 {
		return muted("0")
	}
	return bad(fmt.Sprint(count))
}

func timeoutsSpan(cost kube.Cost) Span {
	if cost.LeastTimeouts == cost.MostTimeouts {
		return alarming(cost.MostTimeouts)
	}
	return warn(fmt.Sprintf("%d to %d", cost.LeastTimeouts, cost.MostTimeouts))
}

func totalCount(costs []kube.Cost) (total int64) {
	for _, cost := range costs {
		total += cost.Count
	}
	return total
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}

func shareBar(part, whole float64) Span {
	if whole == 0 {
		return Span{}
	}
	return Span{Bar(part/whole, 10), theme.Info}
}

// largestFirst is a field that sorts by a number.
func largestFirst(name string, value func(kube.Cost) float64) field[kube.Cost] {
	const micro = 1e6
	return field[kube.Cost]{
		name: name, whole: true,
		value: func(c kube.Cost) string { return fmt.Sprint(int(value(c) * micro)) },
		rank: func(text string) (rank int) {
			_, _ = fmt.Sscan(text, &rank)
			return -rank
		},
	}
}

func costID(c kube.Cost) uint64 { return idOf([3]string{c.Kind, c.Namespace, c.Name}) }
