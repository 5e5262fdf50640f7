package feed

import (
	"context"
	"net/http"
	"reflect"
	"time"

	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kytop/kytop/kube/internal/api"
)

// warmUpTries is how often a first list is sent again. The server answers 429 while it
// sets up a type's storage, which it does at the first request after a start or a new CRD.
const warmUpTries = 5

func (s *source[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	list, only, err := s.listAllowed(ctx)
	for range warmUpTries {
		if asked, _ := apierrors.SuggestsClientDelay(err); api.Code(err) != http.StatusTooManyRequests || asked > 1 ||
			s.snapshot().State != Loading {
			break
		}
		Sleep(ctx, time.Second)
		list, only, err = s.listAllowed(ctx)
	}
	if ctx.Err() != nil {
		// The reflector has moved on, and a later attempt owns the status.
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, s.end(err)
	}
	s.edit(func() {
		// What was read from one namespace must not pass for all of them, even for a moment.
		if s.status.Only != only {
			s.status.State = Loading
		}
		s.status.Only = only
	})
	return list, nil
}

// listAllowed reads the whole collection or, if that is forbidden, only the fallback namespace.
func (s *source[T]) listAllowed(ctx context.Context) (list *metainternal.List, only string, err error) {
	defer enter(ctx, s.lane())()
	began := time.Now()
	list, err = s.listPages(ctx, s.spec.selection(""))
	if api.Code(err) == http.StatusForbidden && s.spec.Fallback != "" && s.spec.Namespace == "" {
		only = s.spec.Fallback
		switch {
		case s.spec.Resource.Namespaced:
			list, err = s.listPages(ctx, s.spec.selection(only))
		case s.spec.Resource.IsNamespace():
			list, err = s.getNamespace(ctx, only)
		}
	}
	s.edit(func() { s.listTook = time.Since(began) })
	return list, only, err
}

func (s *source[T]) listPages(ctx context.Context, selection api.Selection) (*metainternal.List, error) {
	listed := newListing[T]()
	list := listed.asList()
	// A first list goes straight into the store, and so is not held twice.
	listed.stored = s.untouched()
	err := s.env.EachPage(ctx, selection, func(page api.Page) {
		items := s.reduceAll(page.Items)
		list.ResourceVersion = page.ResourceVersion
		if !listed.stored {
			for _, item := range items {
				listed.set(item)
			}
		}
		if listed.stored || page.Continue != "" {
			s.showEarly(ctx, items)
		}
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

func (s *source[T]) reduceAll(raws [][]byte) []*object[T] {
	items := make([]*object[T], len(raws))
	for i, raw := range raws {
		item := s.reduce.object(s.spec.Resource.Ref, raw)
		if held := s.current(item.identity); held != nil && reflect.DeepEqual(held, item.record) {
			item.record = held
		}
		items[i] = item
	}
	return items
}

// getNamespace serves a user who may read their own Namespace but not list them.
// The list that it makes has no version, so it is polled.
func (s *source[T]) getNamespace(ctx context.Context, name string) (*metainternal.List, error) {
	reply, err := s.env.Client.Do(ctx, api.Request{Path: s.spec.Resource.In("", name).Path()})
	listed := newListing[T]()
	switch {
	case err == nil:
		listed.set(s.reduce.object(s.spec.Resource.Ref, reply.Body))
	case api.Code(err) != http.StatusNotFound:
		return nil, err
	}
	return listed.asList(), nil
}
