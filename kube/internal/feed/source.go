package feed

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/kytop/kytop/kube/internal/api"
)

const (
	recheckRights  = time.Minute
	pollEvery      = 5 * time.Second
	longestBackoff = 20 * time.Second
)

// Ways for a watch to end that are no fault.
var (
	errListedOnce = errors.New("listed once")
	errPoll       = errors.New("cannot be watched")
	errWidened    = errors.New("all namespaces may now be read")
)

// source follows one collection. It is the ListerWatcher of its own reflector.
type source[T any] struct {
	store[T]
	env    *Env
	spec   Spec
	reduce Reducer[T]
	stop   context.CancelFunc
	// listTook slows the polling of a large collection.
	listTook time.Duration
	// ended is why the watch stopped, which the reflector would only log.
	ended atomic.Pointer[error]
}

func start[T any](env *Env, spec Spec, reduce Reducer[T]) *source[T] {
	s := &source[T]{env: env, spec: spec, reduce: reduce}
	s.changed, s.lag, s.dirty = env.Changed, spec.Lag, map[string]bool{}
	s.status = Status{Resource: spec.Resource, Namespace: spec.Namespace, State: Loading}
	s.clear()
	var ctx context.Context
	ctx, s.stop = context.WithCancel(env.ctx)
	env.Go(func() { s.run(ctx) })
	return s
}

func (s *source[T]) run(ctx context.Context) {
	var backoff time.Duration
	for {
		epoch := s.env.Link.Await(ctx)
		began := time.Now()
		err := s.listAndWatch(ctx, epoch)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > longestBackoff {
			backoff = 0
		}
		pause := s.settle(err, began)
		if pause < 0 {
			asked, _ := apierrors.SuggestsClientDelay(err)
			backoff = min(max(2*backoff, time.Second/2, time.Duration(asked)*time.Second), longestBackoff)
			pause = wait.Jitter(backoff, 0.25)
		}
		if s.env.Once {
			return
		}
		s.rest(ctx, epoch, pause)
	}
}

// rest ends early when the server goes away: what was polled is then stale, and is read again as soon as it is back.
func (s *source[T]) rest(ctx, epoch context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	case <-epoch.Done():
		if s.snapshot().State == Live {
			s.settle(context.Cause(epoch), time.Now())
		}
	}
}

func (s *source[T]) listAndWatch(ctx, epoch context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(epoch, cancel)()
	s.ended.Store(nil)
	lister := &cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}
	reflector := cache.NewReflectorWithOptions(paged{lister}, nil, &s.store, cache.ReflectorOptions{Name: s.spec.Resource.Resource})
	// The reflector's errors all began in list or watch, which keep them unwrapped.
	_ = reflector.ListAndWatchWithContext(ctx)
	if ended := s.ended.Load(); ended != nil && epoch.Err() == nil {
		return *ended
	}
	return cmp.Or(context.Cause(epoch), errors.New("the server closed the watch"))
}

// paged turns streaming lists off: pages work on every server, and can be shown as they come.
type paged struct{ *cache.ListWatch }

func (paged) IsWatchListSemanticsUnSupported() bool { return true }

// end records why reading stopped, and returns an error that the reflector will not retry in silence.
func (s *source[T]) end(err error) error {
	s.ended.CompareAndSwap(nil, &err)
	return errors.New(err.Error())
}

// settle turns the end of a list or watch into a status. It returns how long to pause, or -1 to back off.
func (s *source[T]) settle(err error, began time.Time) (pause time.Duration) {
	heard, down := s.env.Link.State()
	s.edit(func() {
		status := &s.status
		switch code := api.Code(err); {
		case errors.Is(err, errListedOnce), errors.Is(err, errWidened):
		case errors.Is(err, errPoll):
			status.Polled = s.spec.Poll == 0
			pause = max(cmp.Or(s.spec.Poll, pollEvery), 4*s.listTook)
			if s.spec.Sweep && len(s.records) == 0 {
				pause *= 4
			}
			pause = max(0, pause-time.Since(began))
		case code == http.StatusForbidden:
			s.forget(Forbidden, Refusal("list", s.spec.selection("").Collection))
			pause = recheckRights
		case code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
			if status.State != NotInstalled {
				Signal(s.env.Missing)
			}
			s.forget(NotInstalled, "")
			pause = longestBackoff
		case !s.synced:
			status.State = Failed
			status.Reason = "unavailable: " + err.Error()
			pause = -1
		default:
			if status.State == Live {
				status.Since = time.Now()
				if down != nil {
					status.Since = heard
				}
			}
			status.State = Stale
			status.Reason = err.Error()
			pause = -1
		}
	})
	return pause
}

func (s *source[T]) forget(state State, reason string) {
	s.clear()
	s.synced = false
	s.status.State = state
	s.status.Reason = reason
	s.status.Only = ""
}

func (s *source[T]) snapshot() Status {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.status
}

func (s *source[T]) lane() chan struct{} {
	if s.spec.Sweep {
		return s.env.sweepLane
	}
	return nil
}
