package lists

import (
	"slices"
	"testing"
)

func TestNoHelperChangesItsInput(t *testing.T) {
	shared := append(make([]int, 0, 8), 1, 2, 3)
	odd := func(n int) bool { return n%2 == 1 }
	for name, each := range map[string]struct{ got, want []int }{
		"Filter":        {got: Filter(shared, odd), want: []int{1, 3}},
		"Without":       {got: Without(shared, odd), want: []int{2}},
		"AppendKeeping": {got: AppendKeeping(shared, 4, 3), want: []int{2, 3, 4}},
		"the input":     {got: shared[:4], want: []int{1, 2, 3, 0}},
	} {
		if !slices.Equal(each.got, each.want) {
			t.Errorf("%s is %v, want %v", name, each.got, each.want)
		}
	}
}
