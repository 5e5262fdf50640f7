package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
)

// memory keeps the results of a function that takes long. It forgets them all once it has mostRemembered.
type memory[T any] struct {
	lock    sync.Mutex
	results map[question]T
}

// question is all that a result of the compiler depends on.
type question struct {
	base                 *cel.Env
	declared, expression string
}

const mostRemembered, longestRemembered = 512, 8 << 10

func (m *memory[T]) recall(asked question, work func() T) T {
	m.lock.Lock()
	result, known := m.results[asked]
	m.lock.Unlock()
	if known {
		return result
	}
	if result = work(); len(asked.declared)+len(asked.expression) > longestRemembered {
		return result
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.results == nil || len(m.results) >= mostRemembered {
		m.results = map[question]T{}
	}
	m.results[asked] = result
	return result
}
