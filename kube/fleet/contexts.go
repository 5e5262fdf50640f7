package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/words"
)

// Select lists the contexts that some patterns name. Each text may hold several between commas, and each must name one at least.
func Select(contexts, patterns []string) ([]string, error) {
	var chosen []string
	for _, text := range patterns {
		each := strings.Split(text, ",")
		if slices.Contains(contexts, text) {
			each = []string{text}
		}
		for _, pattern := range each {
			pattern = strings.TrimSpace(pattern)
			named := lists.Filter(contexts, func(name string) bool { return match.Name(pattern, name) })
			if len(named) == 0 && pattern != "" {
				return nil, fmt.Errorf("no context matches %q, in that letter case. The kubeconfig has: %s", pattern, words.List(contexts, 8))
			}
			chosen = append(chosen, named...)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("no context is named: give --contexts a pattern such as 'prod-*', or set fleetContexts in the config")
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}
