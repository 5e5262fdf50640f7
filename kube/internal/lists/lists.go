// Package lists filters slices without changing them, since those of a snapshot are shared.
package lists

import "slices"

// Without returns a copy that lacks the unwanted items.
func Without[T any](list []T, unwanted func(T) bool) []T {
	return Filter(list, func(item T) bool { return !unwanted(item) })
}

// Filter returns a copy that has only the wanted items.
func Filter[T any](list []T, wanted func(T) bool) []T {
	// Most lists are long and few items are wanted. The result is nil only if the list is.
	kept := slices.Clone(list[:0])
	for _, item := range list {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Map returns a changed copy. A nil list stays nil, and an empty one empty.
func Map[T, U any](list []T, change func(T) U) []U {
	if list == nil {
		return nil
	}
	changed := make([]U, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

// All reports whether every item is as wanted. That holds for an empty list.
func All[T any](list []T, wanted func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !wanted(item) })
}

// AppendKeeping returns a copy with one more item, less the oldest beyond the limit.
func AppendKeeping[T any](list []T, item T, limit int) []T {
	dropped := max(0, len(list)+1-limit)
	return append(slices.Clone(list[dropped:]), item)
}

// First is the zero value for an empty list.
func First[T any](list []T) (first T) {
	if len(list) > 0 {
		first = list[0]
	}
	return first
}

// Find is the first wanted item, or the zero value.
func Find[T any](list []T, wanted func(T) bool) (found T) {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		found = list[i]
	}
	return found
}
