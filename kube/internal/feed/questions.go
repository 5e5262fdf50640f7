package feed

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
)

// Answer is the last reply to a question. It is not Known until the first one comes.
type Answer[V any] struct {
	Value V
	Err   error
	Known bool
}

// Questions remembers the answers to what cannot be watched, and asks again as they age.
type Questions[K comparable, V any] struct {
	env     *Env
	maxAge  time.Duration
	ask     func(ctx context.Context, question K, previous V) (V, error)
	mutex   sync.Mutex
	answers map[K]*remembered[V]
}

type remembered[V any] struct {
	Answer[V]
	due    time.Time
	asking bool
}

// retryQuestion is how soon a question that failed is asked again.
const retryQuestion = 20 * time.Second

// NewQuestions asks nothing until Get.
func NewQuestions[K comparable, V any](env *Env, maxAge time.Duration, ask func(context.Context, K, V) (V, error)) *Questions[K, V] {
	return &Questions[K, V]{env: env, maxAge: maxAge, ask: ask, answers: map[K]*remembered[V]{}}
}

// Get never waits. It returns what is known, and asks in the background if that is due.
func (q *Questions[K, V]) Get(question K) Answer[V] {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	entry := q.answers[question]
	if entry == nil {
		entry = &remembered[V]{}
		q.answers[question] = entry
	}
	due := !entry.Known || !q.env.Once && time.Now().After(entry.due)
	if _, down := q.env.Link.State(); due && !entry.asking && down == nil {
		entry.asking, entry.due = true, time.Now().Add(q.maxAge)
		q.env.asked.Add(1)
		previous := entry.Value
		go q.refresh(question, entry, previous)
	}
	return entry.Answer
}

func (q *Questions[K, V]) refresh(question K, entry *remembered[V], previous V) {
	defer q.env.Recover()
	leave := enter(q.env.ctx, q.env.askLane)
	value, err := q.ask(q.env.ctx, question, previous)
	leave()
	q.mutex.Lock()
	entry.Answer, entry.asking = Answer[V]{Value: value, Err: err, Known: true}, false
	if soon := time.Now().Add(retryQuestion); err != nil && api.Code(err) != http.StatusForbidden && soon.Before(entry.due) {
		entry.due = soon
	}
	for key, other := range q.answers {
		if !other.asking && !other.due.IsZero() && time.Since(other.due) > q.maxAge {
			delete(q.answers, key)
		}
	}
	q.mutex.Unlock()
	q.env.answered.Add(1)
	Signal(q.env.Changed)
}

// Expire makes every question due, and keeps its answer until the new one comes.
func (q *Questions[K, V]) Expire() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, entry := range q.answers {
		entry.due = time.Now()
	}
}

// Quiet runs work, and reports whether every question that it asked had been answered before it began.
func (e *Env) Quiet(work func()) bool {
	before := e.asked.Load()
	idle := e.answered.Load() == before
	work()
	return idle && e.asked.Load() == before
}

// NewReviews remembers each access review for a minute.
func NewReviews(env *Env) *Questions[api.Access, bool] {
	return NewQuestions(env, time.Minute, func(ctx context.Context, access api.Access, _ bool) (bool, error) {
		return env.Client.Allowed(ctx, access)
	})
}
