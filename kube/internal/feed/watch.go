package feed

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kytop/kytop/kube/internal/api"
)

// watchGrace is how long after its timeout the server may take to close a watch before it counts as stalled.
const watchGrace = 6 * time.Second

func (s *source[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	only := s.snapshot().Only
	switch ended := s.ended.Load(); {
	case ended != nil:
		return nil, s.end(*ended)
	case s.env.Once:
		return nil, s.end(errListedOnce)
	// Without a version to start from, a watch would miss deletions.
	case s.spec.Poll > 0, options.ResourceVersion == "", options.ResourceVersion == "0":
		return nil, s.end(errPoll)
	}
	if err := s.env.Client.Credentials.Ready(ctx); err != nil {
		return nil, s.end(err)
	}
	length := wait.Jitter(cmp.Or(s.spec.Renew, recheckRights*5/6), 0.2).Truncate(time.Second)
	if only != "" {
		length = recheckRights
	}
	selection := s.spec.selection(only)
	request := api.Request{Path: selection.Collection.Path(), Query: selection.Query()}
	request.Query.Set("watch", "true")
	request.Query.Set("allowWatchBookmarks", "true")
	request.Query.Set("resourceVersion", options.ResourceVersion)
	request.Query.Set("timeoutSeconds", strconv.Itoa(int(length.Seconds())))
	if selection.MetadataOnly {
		request.Accept = api.MetadataOnly
	}
	leave := enter(ctx, s.lane())
	ctx, cancel := context.WithTimeoutCause(ctx, length+watchGrace, errStalled)
	body, _, err := s.env.Client.Open(ctx, request)
	leave()
	if err != nil {
		defer cancel()
		if code := api.Code(err); code == http.StatusForbidden || code == http.StatusMethodNotAllowed || code == http.StatusNotImplemented {
			return nil, s.end(errPoll)
		}
		return nil, s.broke(ctx, err)
	}
	s.edit(func() { s.status.Polled = false })
	events := make(chan watch.Event)
	s.env.Go(func() {
		defer cancel()
		defer body.Close()
		defer close(events)
		if err := s.follow(ctx, body, events, only); err != nil {
			// The reflector asks for the next watch, and is then told.
			_ = s.broke(ctx, err)
		}
	})
	return watcher{events: events, stop: cancel}, nil
}

// broke ends the attempt. A heartbeat that stalls speaks for every watch on the connection.
func (s *source[T]) broke(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errStalled):
		if err = cause; s.spec.Renew == Heartbeat {
			s.env.Link.fail(err)
		}
	case cause != nil:
		return cause
	}
	return s.end(err)
}

// Heartbeat is a Renew so short that a stall which spares other requests is noticed within seconds.
const Heartbeat = 5 * time.Second

// follow passes events on until the server ends the watch.
func (s *source[T]) follow(ctx context.Context, body io.Reader, events chan<- watch.Event, only string) error {
	decoder := jsontext.NewDecoder(body, api.Lenient)
	// No record keeps its object's text, so one buffer serves them all.
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	for {
		event.Type, event.Object = "", event.Object[:0]
		if err := json.UnmarshalDecode(decoder, &event); err != nil {
			if !errors.Is(err, io.EOF) {
				return errors.New("the watch broke off")
			}
			return s.widened(ctx, only)
		}
		var item *object[T]
		switch event.Type {
		case watch.Error:
			failure := &apierrors.StatusError{}
			return cmp.Or[error](json.Unmarshal(event.Object, &failure.ErrStatus), failure)
		case watch.Added, watch.Modified:
			item = s.reduce.object(s.spec.Resource.Ref, event.Object)
		default:
			id, _ := identify(event.Object)
			item = &object[T]{identity: id}
		}
		select {
		case events <- watch.Event{Type: event.Type, Object: item}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// widened notices that a user confined to one namespace has been given more.
func (s *source[T]) widened(ctx context.Context, only string) error {
	if only != "" {
		if _, err := s.env.Client.Page(ctx, s.spec.selection(""), 1, "", nil); err == nil {
			return errWidened
		}
	}
	return nil
}

type watcher struct {
	events chan watch.Event
	stop   context.CancelFunc
}

func (w watcher) ResultChan() <-chan watch.Event { return w.events }
func (w watcher) Stop()                          { w.stop() }
